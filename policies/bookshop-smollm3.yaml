# The bookshop on a small model in this process: no server and no key.
domain: bookshop
model:
  name: HuggingFaceTB/SmolLM3-3B
