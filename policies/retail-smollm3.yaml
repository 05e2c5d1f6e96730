# Retail on the small model's own function calling, with the treatment that `charter mitigate` chose for it.
domain: retail
model:
  name: HuggingFaceTB/SmolLM3-3B
  mode: native
mitigation:
  modules: [planner]
  evidence:
    model: "HuggingFaceTB/SmolLM3-3B"
    spec_hash: "f97a07c44db9a0a6"
    failures:
      misreading: 1
      incomplete: 7
      gold: 4
    checked_tasks: 40
    trials: 1
    before: 0.000
    after: 0.850
    gain_interval: [0.682, 0.937]
    conclusive: true
