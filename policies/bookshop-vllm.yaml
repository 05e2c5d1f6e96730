# The bookshop on a server. Start one with:
#   vllm serve Qwen/Qwen3-4B --enable-auto-tool-choice --tool-call-parser hermes
domain: bookshop
model:
  name: Qwen/Qwen3-4B
  base_url: http://localhost:8000/v1
  template_options:
    enable_thinking: false
