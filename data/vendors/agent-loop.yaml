# Built in: a tool-calling loop against any OpenAI-compatible endpoint.
format: 1
command: agent-loop
helper: cordon-agent
wire: chat
shell:
  tool: shell
  arguments: '{"command": "{command}"}'

hosts: [api.openai.com]
variables: [OPENAI_API_KEY, OPENAI_BASE_URL, OPENAI_MODEL]
endpoints: {variables: OPENAI_BASE_URL}

keys:
  - {variable: OPENAI_API_KEY, hosts: api.openai.com, endpoints: [OPENAI_BASE_URL, --url], prefixes: sk-proj-}

note:
  args: [--system, "{note}"]
  joins: [{flag: --system}]

turn:
  env: {OPENAI_API_KEY: "{key}"}
  args: [--url, "{url}/v1", --model, scripted, "{prompt}"]

# The shell is this agent's only tool.
tools:
  shell:
    allow: {}
    deny: {args: [--no-shell]}
  edit: {deny: {}}
  web: {deny: {}}

budgets:
  turns: {args: [--max-turns, "{turns}"]}
  exits: {53: turn budget}
