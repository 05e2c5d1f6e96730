# The small model with its own function calling, as a server would run it. It fails more often this way
# than held to a schema, so `charter mitigate` has something to treat.
domain: bookshop
model:
  name: HuggingFaceTB/SmolLM3-3B
  mode: native
mitigation:
  modules: [tool_suggestion]
  evidence:
    model: "HuggingFaceTB/SmolLM3-3B"
    spec_hash: "6320181aef3553d8"
    failures:
      incomplete: 17
    checked_tasks: 22
    trials: 1
    before: 0.273
    after: 0.273
    gain_interval: [-0.141, 0.141]
    conclusive: false
