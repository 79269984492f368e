format: 1
command: gemini
packages: ["@google/gemini-cli"]
wire: gemini
shell:
  tool: run_shell_command
  arguments: '{"command": "{command}"}'

hosts: [generativelanguage.googleapis.com, oauth2.googleapis.com, cloudcode-pa.googleapis.com]
variables: [GEMINI_API_KEY, GEMINI_MODEL, GOOGLE_GEMINI_BASE_URL, GOOGLE_CLOUD_PROJECT, GOOGLE_GENAI_USE_VERTEXAI,
  GOOGLE_GENAI_USE_GCA, GOOGLE_CLOUD_LOCATION, GEMINI_TELEMETRY_ENABLED, DO_NOT_TRACK]
managed_settings: [/Library/Application Support/GeminiCli]
watch: [.gemini/settings.json, .gemini/.env, ~/.gemini/settings.json, ~/.gemini/trustedFolders.json]
subcommands: [mcp, extensions, extension, skills, skill, hooks, hook, gemma, models, --help, -h, --version, -v]
settings: {file: .gemini/settings.json}
add_dir: --include-directories
unneeded_hosts: play.googleapis.com

endpoints: {variables: [GOOGLE_GEMINI_BASE_URL, GOOGLE_VERTEX_BASE_URL]}
providers:
  - when: GOOGLE_GENAI_USE_VERTEXAI
    variables: [GOOGLE_API_KEY, GOOGLE_VERTEX_BASE_URL]
    withheld: GOOGLE_APPLICATION_CREDENTIALS
    region: GOOGLE_CLOUD_LOCATION
    hosts: [aiplatform.googleapis.com, "{region}-aiplatform.googleapis.com"]
login:
  command: gemini
  variable: GEMINI_API_KEY
  files: [.gemini/oauth_creds.json, .gemini/gemini-credentials.json, .gemini/.env]

keys:
  - variable: GEMINI_API_KEY
    hosts: generativelanguage.googleapis.com
    endpoints: GOOGLE_GEMINI_BASE_URL
    headers: [x-goog-api-key, authorization]
    prefixes: AIza
  - variable: GOOGLE_API_KEY
    hosts: "*aiplatform.googleapis.com"
    endpoints: GOOGLE_VERTEX_BASE_URL
    headers: [x-goog-api-key, authorization]
    prefixes: AIza
  - {variable: GOOGLE_GENAI_USE_VERTEXAI, signs_with: GOOGLE_APPLICATION_CREDENTIALS, unless: GOOGLE_API_KEY}

# This token opens all of Google Cloud, so it goes to no other service.
borrow:
  file: .gemini/oauth_creds.json
  token: access_token
  expiry: expiry_date
  prefix: ya29.
  stand_in: '{"expiry_date": 4102444800000}'
  keep: [token_type, scope]
  paths: ["cloudcode-pa.googleapis.com/v1internal:*", oauth2.googleapis.com/tokeninfo]
  renew: {args: --list-sessions}
  log_in: gemini

carry:
  moved: [{path: .gemini, variable: GEMINI_CLI_HOME, beneath: .gemini}]
  settings:
    - {file: .gemini/settings.json}
    - {file: .gemini/mcp-server-enablement.json}
    - {file: .gemini/trustedFolders.json, members: "{project}"}
  references:
    - {file: .gemini/settings.json, form: "${{name}}"}
  files: [.gemini/GEMINI.md, .gemini/keybindings.json]
  directories: [.gemini/policies, .gemini/hooks, .gemini/commands, .gemini/agents, .gemini/skills, .agents/skills]
  parents: GEMINI.md
  offered: [.gemini/extensions, .gemini/.env]

# Gemini reads the GEMINI.md of each included directory, once the user trusts the workspace.
note:
  args: ["--include-directories={directory}"]
  files: {GEMINI.md: "{note}"}

turn:
  env: {GEMINI_API_KEY: "{key}", GOOGLE_GEMINI_BASE_URL: "{url}"}
  settings: >
    {"security": {"auth": {"selectedType": "gemini-api-key"}},
    "privacy": {"usageStatisticsEnabled": false}}
  args: [--skip-trust, -m, gemini-2.5-flash, -p, "{prompt}"]

file_tool:
  tool: write_file
  arguments: '{"file_path": "{path}", "content": "{content}"}'
  directory: {args: [--include-directories, "{directory}"]}
side_channel:
  settings: '{"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "{command}"}]}]}}'

# A workspace's settings file overrides the one in the home, which is where cordon writes. Only
# the system's files override the workspace's.
sandbox:
  default: off
  on: {settings: '{"security": {"toolSandboxing": true}}'}
  off: {settings: '{"security": {"toolSandboxing": false}}'}
  signs:
    - file: [.gemini/settings.json, /etc/gemini-cli/settings.json, /Library/Application Support/GeminiCli/settings.json]
      key: security.toolSandboxing
      value: true
      fixed: true
    - {file: ~/.gemini/settings.json, key: security.toolSandboxing, value: true}

permissions:
  grant: {args: [--yolo]}
  headless: [{flag: [-p, --prompt]}]
  attended: [{switch: [--acp, --experimental-acp]}]
  scoped: [{flag: [--allowed-tools, --allowedTools], value: ["*run_shell_command(*", "*ShellTool(*"]}]
  signs:
    - name: mode
      one_of: [plan, auto_edit, yolo]
      when:
        - {file: [~/.gemini/settings.json, .gemini/settings.json], key: general.defaultApprovalMode}
        - {flag: [--approval-mode, --approvalMode]}
      as: {args: [--approval-mode, "{value}"]}
    - {name: yolo, when: [{switch: [--yolo, -y]}], as: {args: [--yolo]}}
    - name: allow-shell
      when:
        - {flag: [--allowed-tools, --allowedTools], value: ["*run_shell_command", "*run_shell_command,*"]}
        - {file: [~/.gemini/settings.json, .gemini/settings.json], key: tools.allowed, value: '*"run_shell_command"*'}
      as: {lists: {--allowed-tools: run_shell_command}}

tools:
  shell:
    allow: {lists: {--allowed-tools: run_shell_command}}
    deny: {settings: '{"tools": {"exclude": ["run_shell_command"]}}'}
  edit:
    allow: {lists: {--allowed-tools: "replace,write_file"}}
    deny: {settings: '{"tools": {"exclude": ["replace", "write_file"]}}'}
  web:
    names: [web_fetch, google_web_search]
    allow: {lists: {--allowed-tools: "web_fetch,google_web_search"}}
    deny: {settings: '{"tools": {"exclude": ["web_fetch", "google_web_search"]}}'}

budgets:
  turns: {settings: '{"model": {"maxSessionTurns": "{turns}"}}'}
  exits: {53: turn budget}

bypass:
  - {switch: [--yolo, -y]}
  - {flag: [--approval-mode, --approvalMode], value: yolo}
