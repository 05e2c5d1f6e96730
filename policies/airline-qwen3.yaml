# A starting point for airline on a server. Start one with:
#   vllm serve Qwen/Qwen3-4B --enable-auto-tool-choice --tool-call-parser hermes
domain: airline
model:
  name: Qwen/Qwen3-4B
  base_url: http://localhost:8000/v1
  template_options:
    enable_thinking: false
# It starts from the FAMA paper's settings (arXiv 2604.25135): the most chosen modules, the best k for airline.
# Only a block with an `evidence` part, which `charter mitigate` writes, was measured with Charter.
mitigation:
  modules: [constraints, memory]
  memory_k: 2
