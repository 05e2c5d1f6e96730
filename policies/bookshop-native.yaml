# The small model with its own function calling, as a server would run it. It fails more often this way
# than in guided mode, so it is a policy on which to try `charter mitigate`.
domain: bookshop
model:
  name: HuggingFaceTB/SmolLM3-3B
  mode: native
