# The small model in ReAct mode, for a server with neither tool calls nor schemas.
domain: bookshop
model:
  name: HuggingFaceTB/SmolLM3-3B
  mode: react
