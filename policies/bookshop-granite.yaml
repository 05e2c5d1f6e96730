# The bookshop on Granite's own function calling, with the treatment that `charter mitigate` chose for it.
domain: bookshop
model:
  name: ibm-granite/granite-3.3-2b-instruct
  mode: native
mitigation:
  modules: [planner]
  evidence:
    model: "ibm-granite/granite-3.3-2b-instruct"
    spec_hash: "0c62db57f1556bc9"
    failures:
      incomplete: 5
    checked_tasks: 22
    trials: 1
    before: 0.182
    after: 1.000
    gain_interval: [0.558, 0.942]
    conclusive: true
