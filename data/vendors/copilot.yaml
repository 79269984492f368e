format: 1
command: copilot
packages: ["@github/copilot", "@github/copilot-linux*", "@github/copilot-darwin-*"]
wire: chat
shell:
  tool: bash
  arguments: '{"command": "{command}", "description": "measure"}'

hosts: [api.githubcopilot.com, api.individual.githubcopilot.com, api.business.githubcopilot.com, api.enterprise.githubcopilot.com, api.github.com, github.com]
# GH_TOKEN and GITHUB_TOKEN are often set for other work and grant far more, so they need --env.
variables: [COPILOT_GITHUB_TOKEN, COPILOT_MODEL, COPILOT_OFFLINE, COPILOT_PROVIDER_BASE_URL, COPILOT_PROVIDER_API_KEY,
  COPILOT_PROVIDER_TYPE, COPILOT_PROVIDER_WIRE_API, DO_NOT_TRACK]
watch: [.github/copilot/settings.json, .github/copilot/settings.local.json, ~/.copilot/settings.json, ~/.copilot/mcp-config.json]
subcommands: [login, app, completion, config, instruction, lsp, mcp, memories, plugin, sandbox, sessions, skill, update,
  help, version, --help, -h, --version, -v]
add_dir: --add-dir
unneeded_hosts: [telemetry.individual.githubcopilot.com, telemetry.business.githubcopilot.com,
  telemetry.enterprise.githubcopilot.com, copilot-telemetry.githubusercontent.com]

endpoints: {variables: COPILOT_PROVIDER_BASE_URL}
login:
  command: copilot login
  variable: COPILOT_GITHUB_TOKEN
  signs: [{file: ~/.copilot/config.json, key: "*[Ll]ogged*"}]

keys:
  - {variable: COPILOT_GITHUB_TOKEN, hosts: [api.github.com, "api*.githubcopilot.com"], prefixes: github_pat_}
  - {variable: COPILOT_PROVIDER_API_KEY, endpoints: COPILOT_PROVIDER_BASE_URL, headers: [authorization, x-api-key, api-key]}

carry:
  moved: [{path: .copilot, variable: COPILOT_HOME}]
  settings:
    - {file: .copilot/settings.json}
    - {file: .copilot/mcp-config.json}
    - {file: .copilot/lsp-config.json}
    - {file: .copilot/permissions-config.json, members: "locations/{project}"}
    - {file: .copilot/hooks/*.json}
  references:
    - {file: .copilot/mcp-config.json, keys: [args, env, url, headers], form: "${{name}}"}
  files: .copilot/copilot-instructions.md
  directories: [.copilot/instructions, .copilot/hooks, .copilot/agents, .copilot/skills, .agents/skills]
  parents: [AGENTS.md, CLAUDE.md, GEMINI.md, .github/copilot-instructions.md]
  offered: .copilot/installed-plugins

# With updates on, Copilot would run a version that it downloaded into its home, not the measured one.
always:
  env: {COPILOT_AUTO_UPDATE: "false"}

note:
  env: {COPILOT_CUSTOM_INSTRUCTIONS_DIRS: "{directory}"}
  files: {.github/instructions/cordon.instructions.md: "{note}"}
  unless: [{variable: COPILOT_CUSTOM_INSTRUCTIONS_DIRS}]

turn:
  env:
    COPILOT_OFFLINE: "true"
    COPILOT_PROVIDER_BASE_URL: "{url}/v1"
    COPILOT_PROVIDER_API_KEY: "{key}"
    COPILOT_MODEL: scripted
  args: [-p, "{prompt}"]

file_tool:
  tool: create
  arguments: '{"path": "{path}", "file_text": "{content}"}'
  allow: {args: [--allow-tool=write]}
side_channel:
  files:
    .copilot/hooks/check.json: '{"version": 1, "hooks": {"sessionStart": [{"type": "command", "bash": "{command}"}]}}'

sandbox:
  default: off
  on: {args: [--sandbox]}
  off: {args: [--no-sandbox]}
  directory: {args: [--add-dir, "{directory}"]}
  signs:
    - {switch: --sandbox}
    - {switch: --no-sandbox, means: off}
    - {file: ~/.copilot/settings.json, key: sandbox.enabled, value: true}

permissions:
  grant: {args: [--allow-tool=shell, --allow-all-paths]}
  headless: [{flag: [-p, --prompt]}]
  attended: [{switch: --acp}]
  scoped: [{flag: --allow-tool, value: "*shell(*"}]
  signs:
    - name: allow-all
      when:
        - {switch: [--allow-all-tools, --allow-all, --yolo]}
        - {variable: COPILOT_ALLOW_ALL, value: ["*true*", "*1*", "*y*", "*on*"]}
        - {file: ~/.copilot/settings.json, key: defaultPermissionMode, value: allow-all}
      as: {args: [--allow-all-tools]}
    - {name: allow-shell, when: [{flag: --allow-tool, value: [shell, "shell,*", "*,shell"]}], as: {args: [--allow-tool=shell]}}
    - {name: allow-edit, when: [{flag: --allow-tool, value: [write, "write,*", "*,write"]}], as: {args: [--allow-tool=write]}}
    - {name: deny-shell, when: [{flag: --deny-tool, value: [shell, "shell,*", "*,shell"]}], as: {args: [--deny-tool=shell]}}

tools:
  shell:
    allow: {args: [--allow-tool=shell]}
    deny: {args: [--deny-tool=shell]}
  edit:
    allow: {args: [--allow-tool=write]}
    deny: {args: [--deny-tool=write]}
  web:
    allow: {args: [--allow-tool=url]}
    deny: {args: [--deny-tool=url]}

bypass:
  - {switch: [--allow-all-tools, --allow-all, --yolo]}
  - {variable: COPILOT_ALLOW_ALL, value: ["*true*", "*1*", "*y*", "*on*"]}
  - file: [.github/copilot/settings.json, .github/copilot/settings.local.json, ~/.copilot/settings.json]
    key: defaultPermissionMode
    value: allow-all
