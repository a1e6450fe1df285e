# The settings of "LLM-HB", for a GPU of 24 GB or more and a few hundred hours of your own calls.
# Qwen3 needs the current PyTorch: CSASR_ENV=current egs/hinglish_8k/run.sh <this file>
# The paper does not give LoRA's shape, the experts' width, the rate or the batch size.
corpus:
  source: calls.csv # Or a Kaldi data folder, or Lhotse manifests.
train:
  batch_seconds: 600
decode:
  methods: [1best, 1best-hotwords, llm, llm-hb]
llm:
  generate: true # Without it, the LLM chooses among the first pass's paths.
  model:
    name: Qwen/Qwen3-4B
    encoder: {name: openai/whisper-medium}
    fine_tune_encoder: true
    speech: frames
    adaptor: {experts: 2, top: 2, hidden: 2560, parts: 1, input_dropout: 0}
    lora: {layers: [q_proj, k_proj, v_proj, o_proj, gate_proj, up_proj, down_proj]}
    new_words: 0
    romanise: false
  train:
    epochs: 4
    copies: 4
    learning_rate: 0.0001
    warmup_share: 0.1
    batch_words: 1 # One utterance, with a list of its own.
    batches_per_update: 32
    workers: 4
    bias_weight: 0.6
    language_weight: 0.3
    distractors: 15
    near_homophones: 0
    text: []
score:
  hotwords: null # Name your list, a phrase to a line, for llm-hb and B-MER.
