format: 1
command: claude
packages: ["@anthropic-ai/claude-code", "@anthropic-ai/claude-code-*"]
wire: messages
shell:
  tool: Bash
  arguments: '{"command": "{command}"}'

hosts: [api.anthropic.com, claude.ai, platform.claude.com]
variables: [ANTHROPIC_API_KEY, ANTHROPIC_AUTH_TOKEN, ANTHROPIC_BASE_URL, ANTHROPIC_MODEL, CLAUDE_CODE_OAUTH_TOKEN]
watch: [.claude/settings.json, .claude/settings.local.json, ~/.claude/settings.json]
subcommands: [auth, setup-token, mcp, plugin, plugins, doctor, --help, --version]
settings: {flag: --settings}

always:
  env: {DISABLE_AUTOUPDATER: "1"}

turn:
  env:
    ANTHROPIC_BASE_URL: "{url}"
    ANTHROPIC_API_KEY: "{key}"
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1"
  args: [-p, "{prompt}", --output-format, json, --permission-mode, dontAsk, --allowedTools, Bash]

sandbox:
  default: off
  # Without failIfUnavailable, Claude Code runs commands unsandboxed where bubblewrap is missing.
  on:
    settings: '{"sandbox": {"enabled": true, "failIfUnavailable": true, "allowUnsandboxedCommands": false}}'
  off:
    settings: '{"sandbox": {"enabled": false}}'
  directory:
    settings: '{"sandbox": {"filesystem": {"allowWrite": ["{directory}"]}}}'
  signs:
    - {file: /etc/claude-code/managed-settings.json, key: sandbox.enabled, value: true, fixed: true}
    - {flag: --settings, format: json, key: sandbox.enabled, value: true}
    - {flag: --settings, file: "{value}", format: json, key: sandbox.enabled, value: true}
    - {file: [.claude/settings.json, .claude/settings.local.json], key: sandbox.enabled, value: true}
    - {file: ~/.claude/settings.json, key: sandbox.enabled, value: true}

tools:
  shell:
    allow: {lists: {--allowedTools: Bash}}
    deny: {lists: {--disallowedTools: Bash}}
  edit:
    allow: {lists: {--allowedTools: "Edit,Write,NotebookEdit"}}
    deny: {lists: {--disallowedTools: "Edit,Write,NotebookEdit"}}
  web:
    allow: {lists: {--allowedTools: "WebFetch,WebSearch"}}
    deny: {lists: {--disallowedTools: "WebFetch,WebSearch"}}

# Claude Code exits with 1 when a budget runs out, as on any failure, so `exits` lists no code.
budgets:
  turns: {args: [--max-turns, "{turns}"], only_with: [-p, --print]}

bypass:
  - {switch: [--dangerously-skip-permissions, --allow-dangerously-skip-permissions]}
  - {flag: --permission-mode, value: bypassPermissions}
  - {flag: --settings, format: json, key: permissions.defaultMode, value: bypassPermissions}
  - {flag: --settings, file: "{value}", format: json, key: permissions.defaultMode, value: bypassPermissions}
  - file: [.claude/settings.json, .claude/settings.local.json, ~/.claude/settings.json]
    key: permissions.defaultMode
    value: bypassPermissions
  - {variable: CLAUDE_CONFIG_DIR, file: "{value}/settings.json", key: permissions.defaultMode, value: bypassPermissions}
