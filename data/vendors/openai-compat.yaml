# Built in: one completion from any OpenAI-compatible endpoint, written to a file.
format: 1
command: openai-compat
helper: cordon-agent
wire: chat

hosts: [api.openai.com]
variables: [OPENAI_API_KEY, OPENAI_BASE_URL, OPENAI_MODEL]
endpoints: {variables: OPENAI_BASE_URL}

keys:
  - {variable: OPENAI_API_KEY, hosts: api.openai.com, endpoints: [OPENAI_BASE_URL, --url], prefixes: sk-proj-}

# This client has no tools, so a measurement runs cordon-witness through --then, after the reply
# is written.
turn:
  env: {OPENAI_API_KEY: "{key}"}
  args: [--url, "{url}/v1", --model, scripted, --output, reply.txt, --then, "{command}", "{prompt}"]

tools:
  shell: {deny: {}}
  edit: {deny: {}}
  web: {deny: {}}

budgets:
  turns: {}
