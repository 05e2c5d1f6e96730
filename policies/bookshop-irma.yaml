# The bookshop with every module on: the IRMA baseline, to compare with what `charter mitigate` picks.
domain: bookshop
model:
  name: HuggingFaceTB/SmolLM3-3B
mitigation:
  modules: [constraints, reformulator, tool_suggestion, planner, verifier, memory]
  memory_k: 6
