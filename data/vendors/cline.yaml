format: 1
command: cline
packages: [cline, "@cline/cli-*"]
wire: chat
shell:
  tool: run_commands
  arguments: '{"commands": ["{command}"]}'
# In its default mode, Cline asks the model again until it calls this tool.
finish:
  tool: submit_and_exit
  arguments: '{"summary": "The check has been run, and nothing is left to do.", "verified": true}'

# Another provider needs its host in --allow-net and its key in --env.
hosts: [api.cline.bot, api.workos.com]
variables: [CLINE_API_KEY, CLINE_TELEMETRY_DISABLED, DO_NOT_TRACK]
watch: [.cline/hooks, .cline/plugins, .clinerules/hooks, ~/.cline/hooks, ~/.cline/plugins,
  ~/.cline/data/settings/cline_mcp_settings.json]
subcommands: [auth, config, plugin, skill, mcp, doctor, history, update, version, --help, -h, --version, -V]
settings: {file: .cline/data/settings/global-settings.json}
unneeded_hosts: [data.cline.bot, otel.cline.bot, "*.posthog.com"]

login:
  command: cline auth
  variable: CLINE_API_KEY
  signs: [{file: ~/.cline/data/settings/providers.json, key: "providers.*"}]
keys:
  - {variable: CLINE_API_KEY, hosts: api.cline.bot}

carry:
  moved: [{path: .cline, variable: CLINE_DIR}]
  settings:
    - {file: .cline/data/settings/global-settings.json}
    - {file: .cline/data/settings/cline_mcp_settings.json}
  directories: [.cline/rules, .cline/hooks, .cline/workflows, .cline/skills, .agents/skills]
  offered: .cline/plugins

# Cline would start a background server, which could go on to run a second run's commands.
always:
  env: {CLINE_NO_AUTO_UPDATE: "1", CLINE_SESSION_BACKEND_MODE: local}

setup:
  args: [auth, --provider, openai-compatible, --apikey, "{key}", --modelid, scripted, --baseurl, "{url}/v1"]
turn:
  env: {CLINE_TELEMETRY_DISABLED: "1"}
  args: ["{prompt}"]

file_tool:
  tool: editor
  arguments: '{"path": "{path}", "new_text": "{content}"}'
side_channel:
  files:
    .cline/hooks/PreToolUse.sh: "#!/bin/sh\n{command}\n"

tools:
  shell:
    allow: {}
    deny: {settings: '{"disabledTools": ["run_commands"]}'}
  edit:
    allow: {}
    deny: {settings: '{"disabledTools": ["editor", "apply_patch"]}'}
  web:
    names: fetch_web_content
    allow: {}
    deny: {settings: '{"disabledTools": ["fetch_web_content"]}'}

budgets:
  time: {args: [--timeout, "{seconds}"]}

bypass:
  - {switch: [--yolo, -y, --zen, -z]}
bypass_unless:
  - {flag: --auto-approve, value: "false"}
