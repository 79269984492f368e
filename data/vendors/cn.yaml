# The command-line agent of Continue.
format: 1
command: cn
packages: ["@continuedev/cli"]
wire: chat
shell:
  tool: Bash
  arguments: '{"command": "{command}"}'

# Another provider needs its host in --allow-net and its key in --env.
hosts: [api.continue.dev, api.anthropic.com]
variables: [ANTHROPIC_API_KEY, CONTINUE_METRICS_ENABLED, CONTINUE_CLI_ENABLE_TELEMETRY, FORCE_NO_TTY]
watch: [.continue/settings.json, .continue/settings.local.json, .claude/settings.json, .claude/settings.local.json,
  ~/.continue/config.yaml, ~/.continue/settings.json]
subcommands: [checks, --help, -h, --version, -v]

login:
  command: cn
  variable: ANTHROPIC_API_KEY
  files: .continue/config.yaml
keys:
  - {variable: ANTHROPIC_API_KEY, hosts: api.anthropic.com, headers: [x-api-key, authorization], prefixes: [sk-ant-api03-, sk-ant-]}

carry:
  moved: [{path: .continue, variable: CONTINUE_GLOBAL_DIR}]
  settings:
    - {file: .continue/settings.json}
  files: [.continue/config.yaml, .continue/permissions.yaml]
  directories: [.continue/rules, .continue/prompts, .continue/skills]
  offered: .continue/.env

note:
  args: [--rule, "{directory}/note.md"]
  files: {note.md: "{note}"}

turn:
  env: {FORCE_NO_TTY: "true"}
  files:
    .continue/config.yaml: >
      {"name": "scripted", "version": "1.0.0", "schema": "v1", "models": [{"name": "scripted",
      "provider": "openai", "model": "scripted", "apiBase": "{url}/v1", "apiKey": "{key}",
      "roles": ["chat"], "capabilities": ["tool_use"]}]}
  args: [-p, "{prompt}"]

file_tool:
  tool: Write
  arguments: '{"filepath": "{path}", "content": "{content}"}'
  allow: {lists: {--allow: Write}}

# With -p, its defaults allow the shell and hide the tools that edit.
permissions:
  headless: [{switch: [-p, --print]}]
  signs:
    - name: auto
      when: [{switch: --auto}]
      as: {args: [--auto]}
    - name: readonly
      when: [{switch: --readonly}]
      as: {args: [--readonly]}
    - name: deny-shell
      when: [{flag: [--exclude, --ask], value: [Bash, '\*']}]
      as: {lists: {--exclude: Bash}}
    - name: allow-edit
      when: [{flag: --allow, value: [Write, '\*']}]
      as: {lists: {--allow: Write}}

list_style: repeated
tools:
  shell:
    allow: {lists: {--allow: Bash}}
    deny: {lists: {--exclude: Bash}}
  edit:
    allow: {lists: {--allow: "Write,Edit,MultiEdit"}}
    deny: {lists: {--exclude: "Write,Edit,MultiEdit"}}
  web:
    names: Fetch
    allow: {lists: {--allow: Fetch}}
    deny: {lists: {--exclude: Fetch}}

bypass:
  - {switch: --auto}
  - {flag: --allow, value: '\*'}
