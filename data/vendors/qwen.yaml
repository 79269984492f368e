format: 1
command: qwen
packages: ["@qwen-code/qwen-code"]
wire: chat
shell:
  tool: run_shell_command
  arguments: '{"command": "{command}"}'

hosts: [dashscope.aliyuncs.com, dashscope-intl.aliyuncs.com, chat.qwen.ai]
variables: [OPENAI_API_KEY, OPENAI_BASE_URL, OPENAI_MODEL, DASHSCOPE_API_KEY]
watch: [.qwen/settings.json, .qwen/.env, ~/.qwen/settings.json]
subcommands: [mcp, extensions, hooks, sessions, --help, --version]
settings: {file: .qwen/settings.json}

# Qwen downloads newer versions of itself to this directory, and runs them from there.
updates: [.qwen/updates]

turn:
  env:
    OPENAI_API_KEY: "{key}"
    OPENAI_BASE_URL: "{url}/v1"
    OPENAI_MODEL: scripted
    QWEN_USAGE_STATISTICS_ENABLED: "0"
  args: [--auth-type, openai, --approval-mode, default, --allowed-tools, run_shell_command, -p, "{prompt}"]

# Qwen rewrites a settings file that lacks $version. It ignores sandbox settings in a workspace.
sandbox:
  default: off
  on:
    settings: >
      {"$version": 4, "tools": {"executionSandbox":
      {"backend": "auto", "filesystem": "workspace-write", "network": "closed"}}}
  off:
    settings: '{"$version": 4, "tools": {"executionSandbox": null}}'
  signs:
    - {file: /etc/qwen-code/settings.json, key: "tools.executionSandbox.*", fixed: true}
    - {file: ~/.qwen/settings.json, key: "tools.executionSandbox.*"}

# Unless approvalMode is set, Qwen asks a model to approve each command, even with --allowed-tools.
tools:
  shell:
    allow:
      lists: {--allowed-tools: run_shell_command}
      settings: '{"$version": 4, "tools": {"approvalMode": "default"}}'
    deny: {lists: {--exclude-tools: run_shell_command}}
  edit:
    allow: {lists: {--allowed-tools: "edit,write_file"}}
    deny: {lists: {--exclude-tools: "edit,write_file"}}
  web:
    allow: {lists: {--allowed-tools: "web_fetch,web_search"}}
    deny: {lists: {--exclude-tools: "web_fetch,web_search"}}

budgets:
  turns: {args: ["--max-session-turns={turns}"]}
  time: {args: ["--max-wall-time={seconds}"]}
  exits: {53: turn budget, 55: time or tool-call budget}

bypass:
  - {switch: [--yolo, -y]}
  - {flag: [--approval-mode, --approvalMode], value: yolo}
  - {file: [.qwen/settings.json, ~/.qwen/settings.json], key: "*approvalMode", value: yolo}
