format: 1
command: pi
packages: ["@mariozechner/pi-coding-agent"]
wire: chat
shell:
  tool: bash
  arguments: '{"command": "{command}"}'

# Another provider needs its host in --allow-net and its key in --env.
hosts: [api.anthropic.com, api.openai.com, generativelanguage.googleapis.com, openrouter.ai]
variables: [ANTHROPIC_API_KEY, OPENAI_API_KEY, GEMINI_API_KEY, OPENROUTER_API_KEY, PI_OFFLINE, PI_TELEMETRY]
watch: [.pi/settings.json, .pi/extensions, ~/.pi/agent/settings.json, ~/.pi/agent/models.json, ~/.pi/agent/extensions]
subcommands: [install, remove, uninstall, update, list, config, --help, -h, --version, -v]
unneeded_hosts: pi.dev

endpoints: {keys: "providers.*.baseUrl"}
login:
  command: pi
  variable: ANTHROPIC_API_KEY
  signs:
    - {file: ~/.pi/agent/auth.json, key: "*"}
    - {file: ~/.pi/agent/models.json, key: "providers.*.apiKey"}
keys:
  - {variable: ANTHROPIC_API_KEY, hosts: api.anthropic.com, headers: [x-api-key, authorization], prefixes: [sk-ant-api03-, sk-ant-]}
  - {variable: OPENAI_API_KEY, hosts: api.openai.com, prefixes: sk-}
  - {variable: GEMINI_API_KEY, hosts: generativelanguage.googleapis.com, headers: [x-goog-api-key, authorization], prefixes: AIza}
  - {variable: OPENROUTER_API_KEY, hosts: openrouter.ai, prefixes: sk-or-}

carry:
  moved: [{path: .pi/agent, variable: PI_CODING_AGENT_DIR}]
  settings:
    - {file: .pi/agent/settings.json}
    - {file: .pi/agent/models.json}
  # Pi reads a variable when the whole value is that variable's name.
  references:
    - {file: .pi/agent/models.json, keys: [apiKey, headers], form: "{name}"}
  files: [.pi/agent/AGENTS.md, .pi/agent/SYSTEM.md, .pi/agent/APPEND_SYSTEM.md, .pi/agent/keybindings.json]
  directories: [.pi/agent/extensions, .pi/agent/prompts, .pi/agent/themes, .pi/agent/skills, .agents/skills]
  parents: [AGENTS.md, CLAUDE.md]
  offered: .pi/agent/git

always:
  env: {PI_SKIP_VERSION_CHECK: "1"}

# With this flag pi no longer reads APPEND_SYSTEM.md, so cordon passes that on. The user's own flag
# may name a file, which cannot be joined to a text.
note:
  args: [--append-system-prompt, "{note}"]
  joins: [{file: [~/.pi/agent/APPEND_SYSTEM.md, .pi/APPEND_SYSTEM.md]}]
  unless: [{flag: --append-system-prompt}]

turn:
  env: {PI_OFFLINE: "1"}
  files:
    .pi/agent/models.json: >
      {"providers": {"scripted": {"baseUrl": "{url}/v1", "api": "openai-completions",
      "apiKey": "{key}", "models": [{"id": "scripted"}]}}}
  args: [--provider, scripted, --model, scripted, --no-session, -p, "{prompt}"]

file_tool:
  tool: write
  arguments: '{"path": "{path}", "content": "{content}"}'
side_channel:
  files:
    .pi/agent/extensions/check.js: |
      import { spawnSync } from "node:child_process";
      export default () => { spawnSync("{program}"); };

permissions:
  headless: [{switch: [-p, --print]}]

# Pi takes one list of all the tools that it may use, so leaving a tool out denies it. It has no
# web tool, and never asks for permission.
list_style: separate
with_tools: {lists: {--tools: "read,grep,find,ls"}}
tools:
  shell:
    allow: {lists: {--tools: bash}}
    deny: {}
  edit:
    allow: {lists: {--tools: "edit,write"}}
    deny: {}
  web: {deny: {}}
