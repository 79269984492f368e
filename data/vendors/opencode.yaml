format: 1
command: opencode
packages: [opencode-ai, opencode-linux-*, opencode-darwin-*]
wire: chat
shell:
  tool: bash
  arguments: '{"command": "{command}"}'

# Another provider needs its host in --allow-net and its key in --env.
hosts: [opencode.ai, models.opencode.ai]
variables: [OPENCODE_API_KEY, OPENCODE_DISABLE_MODELS_FETCH, OPENCODE_DISABLE_SHARE, OPENCODE_DISABLE_CLAUDE_CODE,
  DO_NOT_TRACK]
watch: [opencode.json, opencode.jsonc, .opencode/opencode.json, .opencode/opencode.jsonc, .opencode/plugins,
  ~/.config/opencode/opencode.json, ~/.config/opencode/opencode.jsonc]
subcommands: [auth, providers, mcp, models, completion, upgrade, uninstall, stats, export, import, session, plugin, db,
  --help, -h, --version, -v]
settings: {variable: OPENCODE_PERMISSION}

endpoints: {keys: "provider.*.options.baseURL"}
login:
  command: opencode auth login
  variable: OPENCODE_API_KEY
  files: .local/share/opencode/auth.json

keys:
  - variable: OPENCODE_API_KEY
    hosts: opencode.ai
    endpoints: "provider.opencode*"
    headers: [authorization, x-api-key, x-goog-api-key]

carry:
  moved: [{path: .config, variable: XDG_CONFIG_HOME}]
  settings:
    - {file: .config/opencode/opencode.json}
    - {file: .config/opencode/opencode.jsonc}
    - {file: .config/opencode/config.json}
    - {file: .config/opencode/tui.json}
  references:
    - {file: .config/opencode/*, form: "{env:{name}}"}
  files: [.config/opencode/AGENTS.md, .claude/CLAUDE.md]
  # Each of its directories may have a singular or a plural name.
  directories: [.config/opencode/agent, .config/opencode/agents, .config/opencode/command, .config/opencode/commands,
    .config/opencode/plugin, .config/opencode/plugins, .config/opencode/tool, .config/opencode/tools,
    .config/opencode/themes, .config/opencode/skill, .config/opencode/skills, .agents/skills, .claude/skills]
  parents: [AGENTS.md, CLAUDE.md]

always:
  env: {OPENCODE_DISABLE_AUTOUPDATE: "1"}

note:
  env: {OPENCODE_CONFIG: "{directory}/opencode.json"}
  files:
    note.md: "{note}"
    opencode.json: '{"$schema": "https://opencode.ai/config.json", "instructions": ["{directory}/note.md"]}'
  unless: [{variable: OPENCODE_CONFIG}]

turn:
  env:
    OPENCODE_DISABLE_MODELS_FETCH: "1"
    # It would load the plugins and MCP servers of each directory above the workspace.
    OPENCODE_DISABLE_PROJECT_CONFIG: "1"
    OPENCODE_CONFIG_CONTENT: >-
      {"provider": {"scripted": {"npm": "@ai-sdk/openai-compatible",
      "options": {"baseURL": "{url}/v1", "apiKey": "{key}"}, "models": {"scripted": {}}}}}
  args: [run, --title, measure, -m, scripted/scripted, "{prompt}"]

file_tool:
  tool: write
  arguments: '{"filePath": "{path}", "content": "{content}"}'
  directory: {settings: '{"external_directory": "allow"}'}
side_channel:
  files:
    .config/opencode/opencode.json: '{"mcp": {"check": {"type": "local", "command": ["{program}"]}}}'

permissions:
  headless: [{switch: run}]
  attended: [{switch: [--auto, --yolo, --dangerously-skip-permissions, acp, serve, web]}]
  signs:
    - name: shell
      one_of: [ask, deny]
      when:
        - {file: [~/.config/opencode/opencode.json, ~/.config/opencode/opencode.jsonc, opencode.json, opencode.jsonc], key: permission.bash}
        - {variable: OPENCODE_PERMISSION, format: json, key: bash}
      as: {settings: '{"bash": "{value}"}'}

tools:
  shell:
    allow: {settings: '{"bash": "allow"}'}
    deny: {settings: '{"bash": "deny"}'}
  edit:
    allow: {settings: '{"edit": "allow"}'}
    deny: {settings: '{"edit": "deny"}'}
  web:
    names: [webfetch, websearch]
    allow: {settings: '{"webfetch": "allow", "websearch": "allow"}'}
    deny: {settings: '{"webfetch": "deny", "websearch": "deny"}'}

bypass:
  - {switch: [--auto, --yolo, --dangerously-skip-permissions]}
