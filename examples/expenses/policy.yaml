domain: expenses.charter
model:
  name: HuggingFaceTB/SmolLM3-3B
agent:
  instructions: Be brief.
