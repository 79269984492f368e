format: 1
command: droid
packages: [droid, "@factory/cli", "@factory/cli-*"]
wire: chat
shell:
  tool: Execute
  arguments: '{"command": "{command}", "summary": "measure", "riskLevel": "low", "riskLevelReason": "scratch files"}'

hosts: [api.factory.ai, api.eu.factory.ai, app.factory.ai, api.workos.com]
variables: [FACTORY_API_KEY, FACTORY_AIRGAP_ENABLED, DO_NOT_TRACK]
watch: [.factory/settings.json, .factory/settings.local.json, .factory/mcp.json, ~/.factory/settings.json, ~/.factory/mcp.json]
subcommands: [mcp, plugin, search, find, computer, daemon, update, doctor, help, --help, -h, --version, -v]
settings: {file: .factory/settings.json}
unneeded_hosts: [telemetry.factory.ai, "*.sentry.io"]

endpoints: {keys: "customModels.*.baseUrl"}
login:
  command: droid
  variable: FACTORY_API_KEY
  files: [.factory/auth.json, .factory/auth.encrypted, .factory/auth.v2.file]

keys:
  - {variable: FACTORY_API_KEY, hosts: [api.factory.ai, api.eu.factory.ai, app.factory.ai, telemetry.factory.ai], prefixes: fk-}

carry:
  moved: [{path: .factory, variable: FACTORY_HOME_OVERRIDE, beneath: .factory}]
  settings:
    - {file: .factory/settings.json}
    - {file: .factory/settings.local.json}
    - {file: .factory/mcp.json}
    - {file: .factory/hooks.json}
    - {file: .factory/hooks/*.json}
  references:
    - {file: .factory/settings*.json, keys: apiKey, form: "${{name}}"}
    - {file: .factory/mcp.json, keys: [env, headers], form: "${{name}}"}
  files: .factory/AGENTS.md
  directories: [.factory/rules, .factory/hooks, .factory/commands, .factory/droids, .factory/skills, .agents/skills]
  parents: [AGENTS.md, CLAUDE.md]
  offered: .factory/plugins

always:
  env: {FACTORY_DROID_AUTO_UPDATE_ENABLED: "false"}

note:
  args: [--append-system-prompt, "{note}"]
  joins:
    - {flag: --append-system-prompt-file, file: "{value}"}
    - {flag: --append-system-prompt}

turn:
  # Without offline mode, Droid spends seconds retrying its own services.
  env: {FACTORY_AIRGAP_ENABLED: "true"}
  settings: >
    {"customModels": [{"model": "scripted", "displayName": "scripted", "baseUrl": "{url}/v1",
    "apiKey": "{key}", "provider": "generic-chat-completion-api"}]}
  args: [exec, -o, json, -m, "custom:scripted-0", "{prompt}"]

file_tool:
  tool: Create
  arguments: '{"file_path": "{path}", "content": "{content}"}'
side_channel:
  settings: '{"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "{command}"}]}]}}'

sandbox:
  default: off
  on: {settings: '{"sandbox": {"enabled": true, "mode": "per-command"}}'}
  off: {settings: '{"sandbox": {"enabled": false}}'}
  directory: {settings: '{"sandbox": {"filesystem": {"allowWrite": ["{directory}"]}}}'}
  host: {settings: '{"sandbox": {"network": {"allowedDomains": ["{host}"]}}}'}
  signs:
    - {flag: --settings, file: "{value}", format: json, key: sandbox.enabled, value: true, fixed: true}
    - {file: [.factory/settings.json, .factory/settings.local.json], key: sandbox.enabled, value: true, fixed: true}
    - {file: ~/.factory/settings.local.json, key: sandbox.enabled, value: true, fixed: true}
    - {file: ~/.factory/settings.json, key: sandbox.enabled, value: true}

permissions:
  grant: {args: [--auto, high]}
  headless: [{switch: exec}]
  signs:
    - {name: auto, one_of: [low, medium, high], when: [{flag: --auto}], as: {args: [--auto, "{value}"]}}
    - {name: skip-permissions, when: [{switch: --skip-permissions-unsafe}], as: {args: [--skip-permissions-unsafe]}}

# The last --auto on the command line wins, so `shell` must come after `edit`.
tools:
  edit:
    allow: {args: [--auto, low]}
    deny: {lists: {--remove-tools: "Create,Edit,ApplyPatch"}, only_with: exec}
  shell:
    allow: {args: [--auto, high]}
    deny: {lists: {--remove-tools: Execute}, only_with: exec}
  web:
    names: [FetchUrl, WebSearch]
    allow: {}
    deny: {lists: {--remove-tools: "FetchUrl,WebSearch"}, only_with: exec}

bypass:
  - {switch: --skip-permissions-unsafe}
