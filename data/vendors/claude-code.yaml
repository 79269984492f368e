format: 1
command: claude
packages: ["@anthropic-ai/claude-code", "@anthropic-ai/claude-code-*"]
wire: messages
shell:
  tool: Bash
  arguments: '{"command": "{command}"}'

hosts: [api.anthropic.com, claude.ai, platform.claude.com]
variables: [ANTHROPIC_API_KEY, ANTHROPIC_AUTH_TOKEN, ANTHROPIC_BASE_URL, ANTHROPIC_MODEL, CLAUDE_CODE_OAUTH_TOKEN,
  ANTHROPIC_CUSTOM_HEADERS, ANTHROPIC_BETAS, ANTHROPIC_SMALL_FAST_MODEL, ANTHROPIC_DEFAULT_OPUS_MODEL,
  ANTHROPIC_DEFAULT_SONNET_MODEL, ANTHROPIC_DEFAULT_HAIKU_MODEL, CLAUDE_CODE_SUBAGENT_MODEL,
  CLAUDE_CODE_USE_BEDROCK, CLAUDE_CODE_USE_VERTEX, CLAUDE_CODE_USE_FOUNDRY, CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS,
  DISABLE_PROMPT_CACHING, DISABLE_TELEMETRY, DISABLE_ERROR_REPORTING, DISABLE_BUG_COMMAND, DO_NOT_TRACK,
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC, CLAUDE_CODE_DISABLE_FEEDBACK_SURVEY]
temporary_variables: [CLAUDE_CODE_TMPDIR]
managed_settings: [/Library/Application Support/ClaudeCode]
watch: [.claude/settings.json, .claude/settings.local.json, ~/.claude/settings.json]
subcommands: [auth, setup-token, mcp, plugin, plugins, doctor, accept-program, attach, auto-mode, gateway, import,
  install, kill, logs, purge, respawn, rm, stop, ultrareview, update, upgrade, --help, -h, --version, -v]
settings: {flag: --settings}
add_dir: --add-dir
unneeded_hosts: [statsig.anthropic.com, "*.datadoghq.com", "*.sentry.io"]

endpoints:
  variables: [ANTHROPIC_BASE_URL, ANTHROPIC_BEDROCK_BASE_URL, ANTHROPIC_VERTEX_BASE_URL, ANTHROPIC_FOUNDRY_BASE_URL]
providers:
  - when: CLAUDE_CODE_USE_BEDROCK
    variables: [AWS_REGION, AWS_DEFAULT_REGION, AWS_PROFILE, AWS_BEARER_TOKEN_BEDROCK, ANTHROPIC_BEDROCK_BASE_URL,
      ANTHROPIC_SMALL_FAST_MODEL_AWS_REGION, CLAUDE_CODE_SKIP_BEDROCK_AUTH]
    withheld: [AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY, AWS_SESSION_TOKEN]
    region: [AWS_REGION, AWS_DEFAULT_REGION]
    default_region: us-east-1
    hosts: ["bedrock-runtime.{region}.amazonaws.com", "bedrock.{region}.amazonaws.com"]
  - when: CLAUDE_CODE_USE_VERTEX
    variables: [CLOUD_ML_REGION, ANTHROPIC_VERTEX_PROJECT_ID, GOOGLE_CLOUD_PROJECT, ANTHROPIC_VERTEX_BASE_URL,
      CLAUDE_CODE_SKIP_VERTEX_AUTH]
    withheld: GOOGLE_APPLICATION_CREDENTIALS
    region: CLOUD_ML_REGION
    default_region: us-east5
    hosts: [aiplatform.googleapis.com, "{region}-aiplatform.googleapis.com", oauth2.googleapis.com]
  - when: CLAUDE_CODE_USE_FOUNDRY
    variables: [ANTHROPIC_FOUNDRY_RESOURCE, ANTHROPIC_FOUNDRY_API_KEY, ANTHROPIC_FOUNDRY_BASE_URL,
      CLAUDE_CODE_SKIP_FOUNDRY_AUTH]
    withheld: [AZURE_TENANT_ID, AZURE_CLIENT_ID, AZURE_CLIENT_SECRET]
    region: ANTHROPIC_FOUNDRY_RESOURCE
    hosts: "{region}.services.ai.azure.com"
login:
  command: claude auth login
  variable: ANTHROPIC_API_KEY
  signs:
    - {file: ~/.claude/.credentials.json, key: "claudeAiOauth.*"}
    - {file: ~/.claude.json, key: primaryApiKey}
    - {file: [~/.claude/settings.json, .claude/settings.json, .claude/settings.local.json], key: apiKeyHelper}
    - {file: ~/.claude/settings.json, key: "env.ANTHROPIC_A*"}

keys:
  - variable: ANTHROPIC_API_KEY
    hosts: api.anthropic.com
    endpoints: ANTHROPIC_BASE_URL
    headers: [x-api-key, authorization]
    prefixes: [sk-ant-api03-, sk-ant-]
  - {variable: ANTHROPIC_AUTH_TOKEN, hosts: api.anthropic.com, endpoints: "ANTHROPIC_*BASE_URL", prefixes: [sk-ant-oat01-, sk-ant-]}
  - {variable: CLAUDE_CODE_OAUTH_TOKEN, hosts: api.anthropic.com, endpoints: ANTHROPIC_BASE_URL, prefixes: sk-ant-oat01-}
  - {variable: AWS_BEARER_TOKEN_BEDROCK, hosts: "bedrock*.amazonaws.com", endpoints: ANTHROPIC_BEDROCK_BASE_URL}
  - variable: ANTHROPIC_FOUNDRY_API_KEY
    hosts: "*.services.ai.azure.com"
    endpoints: ANTHROPIC_FOUNDRY_BASE_URL
    headers: [x-api-key, api-key, authorization]
  - variable: CLAUDE_CODE_USE_BEDROCK
    signs_with: [AWS_SECRET_ACCESS_KEY, AWS_SESSION_TOKEN]
    unless: [AWS_BEARER_TOKEN_BEDROCK, CLAUDE_CODE_SKIP_BEDROCK_AUTH]
  - {variable: CLAUDE_CODE_USE_VERTEX, signs_with: GOOGLE_APPLICATION_CREDENTIALS, unless: CLAUDE_CODE_SKIP_VERTEX_AUTH}
  - variable: CLAUDE_CODE_USE_FOUNDRY
    signs_with: AZURE_CLIENT_SECRET
    unless: [ANTHROPIC_FOUNDRY_API_KEY, CLAUDE_CODE_SKIP_FOUNDRY_AUTH]

# The last two paths deliver an organisation's rules. Other paths beneath /api/oauth can create an
# API key, which the run would then hold.
borrow:
  file: .claude/.credentials.json
  token: claudeAiOauth/accessToken
  expiry: claudeAiOauth/expiresAt
  prefix: sk-ant-oat01-
  stand_in: '{"claudeAiOauth": {"refreshToken": null, "expiresAt": 4102444800000}}'
  keep: [claudeAiOauth/scopes, claudeAiOauth/subscriptionType, claudeAiOauth/rateLimitTier]
  paths: [api.anthropic.com/v1/messages, api.anthropic.com/v1/messages/count_tokens,
    api.anthropic.com/api/oauth/profile, api.anthropic.com/api/claude_code/settings,
    api.anthropic.com/api/claude_code/policy_limits]
  endpoints: [{setting: ANTHROPIC_BASE_URL, replaces: api.anthropic.com}]
  # With the user's settings it would start their MCP servers, whose code a run may have written.
  renew: {args: [--setting-sources=, mcp, list]}
  log_in: claude auth login

carry:
  moved:
    - {path: .claude, variable: CLAUDE_CONFIG_DIR}
    - {path: .claude.json, variable: CLAUDE_CONFIG_DIR, beneath: .claude.json}
  settings:
    - {file: .claude/settings.json}
    # The rest of this file is the account, the history and other projects.
    - file: .claude.json
      members:
        - mcpServers
        - theme
        - editorMode
        - projects/{project}/mcpServers
        - projects/{project}/allowedTools
        - projects/{project}/disabledMcpServers
        - projects/{project}/enabledMcpjsonServers
        - projects/{project}/disabledMcpjsonServers
        - projects/{project}/hasTrustDialogAccepted
        - projects/{project}/hasClaudeMdExternalIncludesApproved
      # Without this it would start by asking for a login.
      members_with_login: hasCompletedOnboarding
  references:
    # A shell runs these commands.
    - file: .claude/settings.json
      keys: [command, apiKeyHelper, otelHeadersHelper, awsAuthRefresh, awsCredentialExport]
      form: eval "${{name}}"
    - {file: .claude.json, keys: headersHelper, form: 'eval "${{name}}"'}
    - {file: .claude.json, keys: [command, args, env, url, headers], form: "${{name}}"}
  files: [.claude/CLAUDE.md, .claude/keybindings.json]
  directories: [.claude/rules, .claude/hooks, .claude/commands, .claude/agents, .claude/output-styles, .claude/skills]
  parents: [CLAUDE.md, CLAUDE.local.md, .claude/CLAUDE.md]
  offered: [.claude/plugins/installed_plugins.json, .claude/plugins/known_marketplaces.json, .claude/plugins/cache,
    .claude/plugins/marketplaces]

always:
  env: {DISABLE_AUTOUPDATER: "1"}

note:
  args: [--append-system-prompt, "{note}"]
  joins:
    - {flag: --append-system-prompt-file, file: "{value}"}
    - {flag: --append-system-prompt}

turn:
  env:
    ANTHROPIC_BASE_URL: "{url}"
    ANTHROPIC_API_KEY: "{key}"
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1"
  # The last two flags keep out the hooks and MCP servers of the directories above the workspace.
  args: [-p, "{prompt}", --output-format, json, --setting-sources, user, --strict-mcp-config]

file_tool:
  tool: Write
  arguments: '{"file_path": "{path}", "content": "{content}"}'
  allow: {lists: {--allowedTools: Write}}
side_channel:
  settings: '{"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "{command}"}]}]}}'

sandbox:
  default: off
  # Without failIfUnavailable, Claude Code runs commands unsandboxed where bubblewrap is missing.
  on:
    settings: '{"sandbox": {"enabled": true, "failIfUnavailable": true, "allowUnsandboxedCommands": false}}'
  off:
    settings: '{"sandbox": {"enabled": false}}'
  directory:
    settings: '{"sandbox": {"filesystem": {"allowWrite": ["{directory}"]}}}'
  host:
    settings: '{"sandbox": {"network": {"allowedDomains": ["{host}"]}}}'
  signs:
    - file:
        - /etc/claude-code/managed-settings.json
        - /etc/claude-code/managed-settings.d/*.json
        - /Library/Application Support/ClaudeCode/managed-settings.json
        - /Library/Application Support/ClaudeCode/managed-settings.d/*.json
      key: sandbox.enabled
      value: true
      fixed: true
    - {flag: --settings, format: json, key: sandbox.enabled, value: true}
    - {flag: --settings, file: "{value}", format: json, key: sandbox.enabled, value: true}
    - {file: [.claude/settings.json, .claude/settings.local.json], key: sandbox.enabled, value: true}
    - {file: ~/.claude/settings.json, key: sandbox.enabled, value: true}

permissions:
  grant: {args: [--permission-mode, dontAsk, --allowedTools, Bash]}
  headless: [{switch: [-p, --print]}]
  attended: [{flag: --permission-prompt-tool}, {flag: --permission-mode, value: auto}]
  scoped:
    - {flag: [--allowedTools, --allowed-tools], value: "*Bash(*"}
  # A workspace's `allow` is ignored until the workspace is trusted, so only its denials count.
  signs:
    - name: mode
      one_of: [acceptEdits, plan, dontAsk, bypassPermissions]
      when:
        - {file: [~/.claude/settings.json, .claude/settings.local.json], key: permissions.defaultMode}
        - {flag: --settings, format: json, key: permissions.defaultMode}
        - {flag: --settings, file: "{value}", format: json, key: permissions.defaultMode}
        - {flag: --permission-mode}
      as: {args: [--permission-mode, "{value}"]}
    - name: skip-permissions
      when: [{switch: --dangerously-skip-permissions}]
      as: {args: [--dangerously-skip-permissions]}
    - name: allow-shell
      when:
        - flag: [--allowedTools, --allowed-tools]
          value: [Bash, "Bash[, ]*", "*[, ]Bash", "*[, ]Bash[, ]*", "*Bash([*])*"]
        # The flag takes several words, and this finds the tool among the later ones.
        - {switch: Bash}
        - {file: [~/.claude/settings.json, .claude/settings.local.json], key: permissions.allow, value: ['*"Bash"*', "*Bash([*])*"]}
        - {flag: --settings, format: json, key: permissions.allow, value: ['*"Bash"*', "*Bash([*])*"]}
        - {flag: --settings, file: "{value}", format: json, key: permissions.allow, value: ['*"Bash"*', "*Bash([*])*"]}
      as: {lists: {--allowedTools: Bash}}
    - name: allow-edit
      when:
        - {flag: [--allowedTools, --allowed-tools], value: ["*Edit*", "*Write*"]}
        - {switch: [Edit, Write]}
        - {file: [~/.claude/settings.json, .claude/settings.local.json], key: permissions.allow, value: ['*"Edit"*', '*"Write"*']}
      as: {lists: {--allowedTools: "Edit,Write"}}
    - name: deny-shell
      when:
        - {flag: [--disallowedTools, --disallowed-tools], value: [Bash, "Bash[, ]*", "*[, ]Bash", "*[, ]Bash[, ]*"]}
        - {file: [~/.claude/settings.json, .claude/settings.json, .claude/settings.local.json], key: permissions.deny, value: '*"Bash"*'}
        - {flag: --settings, format: json, key: permissions.deny, value: '*"Bash"*'}
        - {flag: --settings, file: "{value}", format: json, key: permissions.deny, value: '*"Bash"*'}
      as: {lists: {--disallowedTools: Bash}}

tools:
  shell:
    allow: {lists: {--allowedTools: Bash}}
    deny: {lists: {--disallowedTools: Bash}}
  edit:
    allow: {lists: {--allowedTools: "Edit,Write,NotebookEdit"}}
    deny: {lists: {--disallowedTools: "Edit,Write,NotebookEdit"}}
  web:
    names: [WebFetch, WebSearch]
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

versions:
  # Its sandbox has no allowWrite yet, and takes its writable directories from the rules for Edit.
  - below: 2.1.50
    sandbox:
      directory: {settings: '{"permissions": {"allow": ["Edit(/{directory})"]}}'}
  # Without this variable it warms up three subagents, which all ask the model at once.
  - below: 2.1.7
    turn:
      env: {CLAUDE_CODE_REMOTE: "true"}
