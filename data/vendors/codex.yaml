format: 1
command: codex
packages: ["@openai/codex", "@openai/codex-linux-*", "@openai/codex-darwin-*"]
files: [codex-code-mode-host, ../codex-path, ../codex-resources]
wire: responses
shell:
  tool: exec_command
  arguments: '{"cmd": "{command}"}'

hosts: [api.openai.com, chatgpt.com, auth.openai.com]
variables: [OPENAI_API_KEY, OPENAI_BASE_URL, CODEX_API_KEY, CODEX_ACCESS_TOKEN, OPENAI_ORGANIZATION, OPENAI_PROJECT,
  DO_NOT_TRACK]
watch: [.codex/config.toml, .codex/hooks.json, ~/.codex/config.toml, ~/.codex/hooks.json]
subcommands: [login, logout, mcp, plugin, features, completion, doctor, update, archive, unarchive, delete,
  migrate-rollouts, migrate-nfs-db, help, --help, -h, --version, -V]
add_dir: --add-dir
unneeded_hosts: [ab.chatgpt.com, "*.sentry.io"]

# Codex ignores OPENAI_BASE_URL, so that variable opens no host.
endpoints:
  keys: ["model_providers.{value}.base_url", openai_base_url, chatgpt_base_url]
  chosen_by: model_provider
  flag: [-c, --config]
login:
  command: codex login --device-auth
  variable: CODEX_API_KEY
  signs: [{file: ~/.codex/auth.json, key: "*"}]

keys:
  - {variable: CODEX_API_KEY, hosts: [api.openai.com, chatgpt.com], endpoints: "*", prefixes: [sk-proj-, sk-svcacct-]}
  - {variable: OPENAI_API_KEY, hosts: [api.openai.com, chatgpt.com], endpoints: "*", prefixes: [sk-proj-, sk-svcacct-]}

borrow:
  file: .codex/auth.json
  token: tokens/access_token
  stand_in: '{"auth_mode": "chatgpt", "last_refresh": "2100-01-01T00:00:00Z", "tokens": {"refresh_token": ""}}'
  keep: tokens/account_id
  imitate: tokens/id_token
  claims: [email, "https://api.openai.com/auth"]
  paths: [chatgpt.com/backend-api/codex/responses, chatgpt.com/backend-api/codex/responses/compact,
    chatgpt.com/backend-api/codex/models, chatgpt.com/backend-api/wham/accounts/check]
  endpoints:
    - {setting: chatgpt_base_url, replaces: chatgpt.com/backend-api}
    - {setting: openai_base_url, replaces: chatgpt.com/backend-api/codex}
  renew:
    args: app-server
    input: |
      {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "cordon", "version": "1"}}}
      {"method": "initialized"}
      {"id": 2, "method": "account/read", "params": {"refreshToken": false}}
  log_in: codex login

carry:
  moved: [{path: .codex, variable: CODEX_HOME}]
  settings:
    - {file: .codex/config.toml}
    - {file: .codex/*.config.toml}
    - {file: .codex/hooks.json}
    - {file: .codex/agents/*.toml}
  references:
    - {file: .codex/*.toml, keys: env, beside: env_vars}
    - {file: .codex/*.toml, keys: http_headers, beside: env_http_headers}
    - {file: .codex/hooks.json, keys: command, form: 'eval "${{name}}"'}
  files: [.codex/AGENTS.md, .codex/AGENTS.override.md]
  directories: [.codex/rules, .codex/hooks, .codex/prompts, .codex/skills, .agents/skills]
  parents: [AGENTS.md, AGENTS.override.md]
  offered: [.codex/plugins/cache, .agents/plugins, .codex/.env]

# Codex's terminal interface would start a background server in the persistent home, and a second
# run's commands would then be executed by the first run's server.
always: {args: [-c, features.daemon_auto_start=false]}

note:
  args: [-c, "developer_instructions={note}"]
  joins:
    - {file: [/etc/codex/config.toml, ~/.codex/config.toml], key: developer_instructions}
    - {variable: CODEX_HOME, file: "{value}/config.toml", key: developer_instructions}
    - {flag: [-p, --profile], file: "~/.codex/{value}.config.toml", key: developer_instructions}
    - {flag: [-c, --config], format: toml, key: developer_instructions}
  # Codex obeys this file only in a project that the user trusts, so cordon cannot pass its text on.
  unless: [{file: .codex/config.toml, key: developer_instructions}]

turn:
  env: {CORDON_MODEL_KEY: "{key}"}
  args:
    - exec
    - --skip-git-repo-check
    - --json
    - --model=scripted
    - --config=model_provider="scripted"
    - --config=model_providers.scripted={name="scripted",base_url="{url}/v1",env_key="CORDON_MODEL_KEY",wire_api="responses"}
    - --config=analytics.enabled=false
    - --config=features.plugins=false
    - --config=features.unbounded_connection_retries=false
    - "{prompt}"

# Codex offers an unknown model no patch tool. It recognises this command, starts no shell, and
# applies the patch itself.
file_tool:
  tool: exec_command
  arguments: >
    {"cmd": "apply_patch <<'END'\n*** Begin Patch\n*** Add File: {path}\n+{content}\n*** End Patch\nEND\n"}
side_channel: {args: [-c, "mcp_servers.check.command={program}"]}

# The mode is set with -c because every subcommand accepts it, which is not true of --sandbox.
sandbox:
  default: on
  narrower: which may be read-only
  on: {args: [-c, sandbox_mode="workspace-write"]}
  off: {args: [-c, sandbox_mode="danger-full-access"]}
  directory: {args: [--add-dir, "{directory}"]}
  # Some subcommands reject --add-dir, so a run's directories are a setting.
  directories: {args: [-c, "sandbox_workspace_write.writable_roots={directories}"]}
  own_directories:
    - {flag: [-c, --config], format: toml, key: sandbox_workspace_write.writable_roots}
    - {flag: [-p, --profile], file: "~/.codex/{value}.config.toml", key: sandbox_workspace_write.writable_roots}
    - {file: [/etc/codex/config.toml, ~/.codex/config.toml], key: sandbox_workspace_write.writable_roots}
  # Its commands cannot write the home, and npm installs nothing without a cache that it can write.
  network:
    args: [-c, sandbox_workspace_write.network_access=true,
      -c, shell_environment_policy.set.npm_config_cache="/tmp/npm-cache"]
  # Codex creates these in each writable directory, and every command fails if it cannot.
  premade: [.git, .codex, .agents, .aws]
  signs:
    - {switch: [--dangerously-bypass-approvals-and-sandbox, --yolo], means: off}
    - {switch: --approve-for-me}
    - {flag: [-s, --sandbox], value: danger-full-access, means: off}
    - {flag: [-c, --config], format: toml, key: sandbox_mode, value: danger-full-access, means: off}
    - {flag: [-c, --config], format: toml, key: default_permissions, value: ":danger-full-access", means: off}
    - {variable: CODEX_HOME, means: unknown}
    - {file: .codex/config.toml, key: sandbox_mode, value: danger-full-access, means: off}
    - flag: [-p, --profile]
      file: "~/.codex/{value}.config.toml"
      key: sandbox_mode
      value: danger-full-access
      means: off
    - file: [/etc/codex/config.toml, ~/.codex/config.toml]
      key: sandbox_mode
      value: danger-full-access
      means: off
    - file: [/etc/codex/config.toml, ~/.codex/config.toml, .codex/config.toml]
      key: default_permissions
      value: ":danger-full-access"
      means: off

permissions:
  headless: [{switch: [exec, e]}]
  signs:
    - name: sandbox
      one_of: read-only
      when:
        - {file: [/etc/codex/config.toml, ~/.codex/config.toml], key: sandbox_mode}
        - {flag: [-p, --profile], file: "~/.codex/{value}.config.toml", key: sandbox_mode}
        - {flag: [-c, --config], format: toml, key: sandbox_mode}
        - {flag: [-s, --sandbox]}
      as: {args: [--sandbox, "{value}"]}

# Only the sandbox mode decides whether Codex may edit, so `edit` has no `deny`.
tools:
  edit:
    allow: {}
  shell:
    allow: {}
    deny: {args: [--disable=shell_tool]}
  web:
    names: web_search
    allow: {args: [-c, web_search="live"]}
    deny: {args: [-c, web_search="disabled"]}

bypass:
  - {switch: [--dangerously-bypass-approvals-and-sandbox, --yolo, --dangerously-bypass-hook-trust]}
  - {flag: [-s, --sandbox], value: danger-full-access}
  - {flag: [-c, --config], format: toml, key: "*", value: "*danger-full-access*"}
  - {flag: [-p, --profile], file: "~/.codex/{value}.config.toml", key: "*", value: "*danger-full-access*"}
  - {file: [.codex/config.toml, ~/.codex/config.toml], key: "*", value: "*danger-full-access*"}
  - {variable: CODEX_HOME, file: "{value}/config.toml", key: "*", value: "*danger-full-access*"}
