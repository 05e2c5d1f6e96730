# A starting point for retail on a server. Start one with:
#   vllm serve Qwen/Qwen3-4B --enable-auto-tool-choice --tool-call-parser hermes
domain: retail
model:
  name: Qwen/Qwen3-4B
  base_url: http://localhost:8000/v1
  template_options:
    enable_thinking: false
# The FAMA paper's settings (arXiv 2604.25135): its two most chosen modules, and its best k for retail.
# They were not measured with Charter. A block that was has an `evidence` part, from `charter mitigate`.
mitigation:
  modules: [constraints, memory]
  memory_k: 6
