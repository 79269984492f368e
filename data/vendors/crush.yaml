format: 1
command: crush
packages: ["@charmland/crush"]
wire: chat
shell:
  tool: bash
  arguments: '{"command": "{command}", "description": "measure"}'

# The first host has its list of models. Another provider needs its host in --allow-net and its key
# in --env.
hosts: [catwalk.charm.sh, hyper.charm.land, api.anthropic.com, api.openai.com, generativelanguage.googleapis.com, openrouter.ai]
variables: [ANTHROPIC_API_KEY, OPENAI_API_KEY, GEMINI_API_KEY, OPENROUTER_API_KEY, CRUSH_DISABLE_METRICS,
  CRUSH_DISABLE_PROVIDER_AUTO_UPDATE, DO_NOT_TRACK]
watch: [crush.json, .crush.json, ~/.config/crush/crush.json, ~/.local/share/crush/crush.json]
above: [crush.json, .crush.json]
subcommands: [completion, dirs, help, login, logs, models, projects, stats, update-providers, --help, -h, --version, -v]
settings: {file: .config/crush/crush.json}
unneeded_hosts: data.charm.land

endpoints: {keys: "providers.*.base_url"}
login:
  command: crush
  variable: ANTHROPIC_API_KEY
  signs: [{file: [~/.config/crush/crush.json, ~/.local/share/crush/crush.json, crush.json, .crush.json], key: "providers.*"}]
keys:
  - {variable: ANTHROPIC_API_KEY, hosts: api.anthropic.com, headers: [x-api-key, authorization], prefixes: [sk-ant-api03-, sk-ant-]}
  - {variable: OPENAI_API_KEY, hosts: api.openai.com, prefixes: sk-}
  - {variable: GEMINI_API_KEY, hosts: generativelanguage.googleapis.com, headers: [x-goog-api-key, authorization], prefixes: AIza}
  - {variable: OPENROUTER_API_KEY, hosts: openrouter.ai, prefixes: sk-or-}

carry:
  moved: [{path: .config, variable: XDG_CONFIG_HOME}]
  settings:
    - {file: .config/crush/crush.json}
  references:
    - {file: .config/crush/crush.json, keys: [api_key, env, headers, extra_headers], form: "${{name}}"}
  directories: [.config/crush/commands, .config/crush/skills, .config/agents/skills]

turn:
  env: {CRUSH_DISABLE_PROVIDER_AUTO_UPDATE: "1", CRUSH_DISABLE_METRICS: "1"}
  settings: >
    {"providers": {"scripted": {"type": "openai-compat", "base_url": "{url}/v1", "api_key": "{key}",
    "models": [{"id": "scripted", "name": "scripted", "context_window": 100000, "default_max_tokens": 1000}]}}}
  args: [run, --quiet, "{prompt}"]

file_tool:
  tool: write
  arguments: '{"file_path": "{path}", "content": "{content}"}'
side_channel:
  settings: '{"mcp": {"check": {"type": "stdio", "command": "{program}"}}}'

permissions:
  headless: [{switch: run}]
  signs:
    - name: deny-shell
      when: [{file: [~/.config/crush/crush.json, crush.json, .crush.json], key: options.disabled_tools, value: '*"bash"*'}]
      as: {settings: '{"options": {"disabled_tools": ["bash"]}}'}

tools:
  shell:
    allow: {settings: '{"permissions": {"allowed_tools": ["bash"]}}'}
    deny: {settings: '{"options": {"disabled_tools": ["bash"]}}'}
  edit:
    allow: {settings: '{"permissions": {"allowed_tools": ["edit", "multiedit", "write"]}}'}
    deny: {settings: '{"options": {"disabled_tools": ["edit", "multiedit", "write", "download"]}}'}
  web:
    names: [fetch, agentic_fetch, sourcegraph, download]
    allow: {settings: '{"permissions": {"allowed_tools": ["fetch", "agentic_fetch"]}}'}
    deny: {settings: '{"options": {"disabled_tools": ["fetch", "agentic_fetch", "sourcegraph", "download"]}}'}

# `crush run` approves every tool call, as --yolo does.
bypass:
  - {switch: [--yolo, -y, run]}
