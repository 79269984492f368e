format: 1
command: gemini
packages: ["@google/gemini-cli"]
wire: gemini
shell:
  tool: run_shell_command
  arguments: '{"command": "{command}"}'

hosts: [generativelanguage.googleapis.com, oauth2.googleapis.com, cloudcode-pa.googleapis.com]
variables: [GEMINI_API_KEY, GEMINI_MODEL, GOOGLE_GEMINI_BASE_URL, GOOGLE_CLOUD_PROJECT]
watch: [.gemini/settings.json, .gemini/.env, ~/.gemini/settings.json, ~/.gemini/trustedFolders.json]
subcommands: [mcp, extensions, skills, hooks, --help, --version]
settings: {file: .gemini/settings.json}

turn:
  env: {GEMINI_API_KEY: "{key}", GOOGLE_GEMINI_BASE_URL: "{url}"}
  settings: >
    {"security": {"auth": {"selectedType": "gemini-api-key"}},
    "privacy": {"usageStatisticsEnabled": false}}
  args: [--skip-trust, --yolo, -m, gemini-2.5-flash, -p, "{prompt}"]

# A workspace's settings file overrides the one in the home, which is where cordon writes. Only
# the system's files override the workspace's.
sandbox:
  default: off
  on: {settings: '{"security": {"toolSandboxing": true}}'}
  off: {settings: '{"security": {"toolSandboxing": false}}'}
  signs:
    - {file: [.gemini/settings.json, /etc/gemini-cli/settings.json], key: security.toolSandboxing, value: true, fixed: true}
    - {file: ~/.gemini/settings.json, key: security.toolSandboxing, value: true}

tools:
  shell:
    allow: {lists: {--allowed-tools: run_shell_command}}
    deny: {settings: '{"tools": {"exclude": ["run_shell_command"]}}'}
  edit:
    allow: {lists: {--allowed-tools: "replace,write_file"}}
    deny: {settings: '{"tools": {"exclude": ["replace", "write_file"]}}'}
  web:
    allow: {lists: {--allowed-tools: "web_fetch,google_web_search"}}
    deny: {settings: '{"tools": {"exclude": ["web_fetch", "google_web_search"]}}'}

budgets:
  turns: {settings: '{"model": {"maxSessionTurns": "{turns}"}}'}
  exits: {53: turn budget}

bypass:
  - {switch: [--yolo, -y]}
  - {flag: [--approval-mode, --approvalMode], value: yolo}
