format: 1
command: copilot
packages: ["@github/copilot", "@github/copilot-linux*", "@github/copilot-darwin-*"]
wire: chat
shell:
  tool: bash
  arguments: '{"command": "{command}", "description": "measure"}'

hosts: [api.githubcopilot.com, api.github.com, github.com]
# GH_TOKEN and GITHUB_TOKEN are often set for other work and grant far more, so they need --env.
variables: [COPILOT_GITHUB_TOKEN, COPILOT_MODEL, COPILOT_OFFLINE, COPILOT_PROVIDER_BASE_URL, COPILOT_PROVIDER_API_KEY]
watch: [.github/copilot/settings.json, .github/copilot/settings.local.json, ~/.copilot/settings.json, ~/.copilot/mcp-config.json]
subcommands: [login, config, mcp, plugin, sandbox, help, version, --help, --version]

# With updates on, Copilot would run a version that it downloaded into its home, not the measured one.
always:
  env: {COPILOT_AUTO_UPDATE: "false"}

turn:
  env:
    COPILOT_OFFLINE: "true"
    COPILOT_PROVIDER_BASE_URL: "{url}/v1"
    COPILOT_PROVIDER_API_KEY: "{key}"
    COPILOT_MODEL: scripted
  args: [--allow-tool=shell, --allow-all-paths, -p, "{prompt}"]

sandbox:
  default: off
  on: {args: [--sandbox]}
  off: {args: [--no-sandbox]}
  directory: {args: [--add-dir, "{directory}"]}
  signs:
    - {switch: --sandbox}
    - {switch: --no-sandbox, means: off}
    - {file: ~/.copilot/settings.json, key: sandbox.enabled, value: true}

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
