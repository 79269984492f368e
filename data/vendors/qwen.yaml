format: 1
command: qwen
packages: ["@qwen-code/qwen-code"]
wire: chat
shell:
  tool: run_shell_command
  arguments: '{"command": "{command}"}'

hosts: [dashscope.aliyuncs.com, dashscope-intl.aliyuncs.com, dashscope-us.aliyuncs.com, cn-hongkong.dashscope.aliyuncs.com, coding.dashscope.aliyuncs.com, coding-intl.dashscope.aliyuncs.com, token-plan.cn-beijing.maas.aliyuncs.com, token-plan.ap-southeast-1.maas.aliyuncs.com, chat.qwen.ai]
variables: [OPENAI_API_KEY, OPENAI_BASE_URL, OPENAI_MODEL, DASHSCOPE_API_KEY, BAILIAN_CODING_PLAN_API_KEY,
  BAILIAN_TOKEN_PLAN_API_KEY, QWEN_USAGE_STATISTICS_ENABLED, QWEN_TELEMETRY_ENABLED, DO_NOT_TRACK]
managed_settings: [/Library/Application Support/QwenCode]
watch: [.qwen/settings.json, .qwen/.env, ~/.qwen/settings.json]
subcommands: [auth, board, channel, mcp, extensions, hooks, sandbox, sessions, update, --help, -h, --version, -v]
settings: {file: .qwen/settings.json}
add_dir: [--include-directories, --add-dir]
unneeded_hosts: "*.rum.aliyuncs.com"

endpoints: {variables: OPENAI_BASE_URL, keys: ["modelProviders.*.baseUrl", security.auth.baseUrl]}
login:
  command: qwen
  variable: OPENAI_API_KEY
  files: [.qwen/oauth_creds.json, .qwen/.env]
  signs: [{file: ~/.qwen/settings.json, key: "*[Kk][Ee][Yy]"}]

keys:
  - {variable: OPENAI_API_KEY, hosts: "*dashscope*.aliyuncs.com", endpoints: "*", prefixes: sk-proj-}
  - {variable: DASHSCOPE_API_KEY, hosts: "*dashscope*.aliyuncs.com", endpoints: "*"}
  - {variable: BAILIAN_CODING_PLAN_API_KEY, hosts: "coding*.dashscope.aliyuncs.com", prefixes: sk-sp-}
  - {variable: BAILIAN_TOKEN_PLAN_API_KEY, hosts: "token-plan.*.aliyuncs.com", prefixes: sk-sp-}

carry:
  moved: [{path: .qwen, variable: QWEN_HOME}]
  settings:
    - {file: .qwen/settings.json}
    - {file: .qwen/trustedFolders.json, members: "{project}"}
  references:
    - {file: .qwen/settings.json, form: "${{name}}"}
  files: [.qwen/QWEN.md, .qwen/AGENTS.md, .qwen/output-language.md]
  directories: [.qwen/rules, .qwen/hooks, .qwen/commands, .qwen/agents, .qwen/output-styles, .qwen/workflows,
    .qwen/skills, .agents/skills]
  parents: [QWEN.md, AGENTS.md]
  offered: [.qwen/extensions, .qwen/.env]

# Qwen downloads newer versions of itself to this directory, and runs them from there.
updates: [.qwen/updates]

note:
  args: ["--append-system-prompt={note}"]
  joins: [{flag: --append-system-prompt}]

turn:
  env:
    OPENAI_API_KEY: "{key}"
    OPENAI_BASE_URL: "{url}/v1"
    OPENAI_MODEL: scripted
    QWEN_USAGE_STATISTICS_ENABLED: "0"
  args: [--auth-type, openai, -p, "{prompt}"]

file_tool:
  tool: write_file
  arguments: '{"file_path": "{path}", "content": "{content}"}'
  allow: {lists: {--allowed-tools: "edit,write_file"}}
side_channel:
  settings: '{"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "{command}"}]}]}}'

# Qwen rewrites a settings file that lacks $version. It ignores sandbox settings in a workspace.
sandbox:
  default: off
  on:
    settings: >
      {"$version": 4, "tools": {"executionSandbox":
      {"backend": "auto", "filesystem": "workspace-write", "network": "closed"}}}
  off:
    settings: '{"$version": 4, "tools": {"executionSandbox": null}}'
  network:
    settings: '{"$version": 4, "tools": {"executionSandbox": {"network": "open"}}}'
  signs:
    - {file: /etc/qwen-code/settings.json, key: "tools.executionSandbox.*", fixed: true}
    - {file: ~/.qwen/settings.json, key: "tools.executionSandbox.*"}

permissions:
  grant: {args: [--approval-mode, default, --allowed-tools, run_shell_command]}
  headless: [{flag: [-p, --prompt]}]
  attended: [{switch: [--acp, --experimental-acp]}, {flag: --input-format, value: stream-json}]
  scoped: [{flag: [--allowed-tools, --allowedTools], value: ["*run_shell_command(*", "*Bash(*"]}]
  signs:
    - name: mode
      one_of: [plan, default, auto-edit, yolo]
      when:
        - {file: [~/.qwen/settings.json, .qwen/settings.json], key: "*approvalMode"}
        - {flag: [--approval-mode, --approvalMode]}
      as: {settings: '{"$version": 4, "tools": {"approvalMode": "{value}"}}'}
    - {name: yolo, when: [{switch: [--yolo, -y]}], as: {args: [--yolo]}}
    - name: allow-shell
      when:
        - {flag: [--allowed-tools, --allowedTools], value: ["*run_shell_command", "*run_shell_command,*"]}
        - {file: [~/.qwen/settings.json, .qwen/settings.json], key: "*.allow*", value: ['*"run_shell_command"*', '*"Bash"*']}
      as: {lists: {--allowed-tools: run_shell_command}}
    - name: deny-shell
      when: [{flag: [--exclude-tools, --excludeTools], value: ["*run_shell_command", "*run_shell_command,*"]}]
      as: {lists: {--exclude-tools: run_shell_command}}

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
    names: [web_fetch, web_search]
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
