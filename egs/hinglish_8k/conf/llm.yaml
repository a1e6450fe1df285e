# The LLM pass on two CPU cores. The first pass is the starter's network, as it is.
corpus:
  script: ../../../local/prepare_llm.py
  script_paths: {data: ../../../../shared/data, written: ../text}
  script_options: {utterances: 2400}
text:
  tokenizer: ../../../csasr/models/starter
  spelling: ../../../csasr/models/starter/spelling.tsv
  script: devanagari
augment:
  speed: [0.87, 1.14]
  pause_prob: 0.5
  pause_seconds: 0.3
  equalise_prob: 0.8
  reverb_prob: 0.45
  noise_prob: 0.9
  noise_snr_db: [0, 20]
  noise_dir: ../../../../shared/data/noise
  noise_excluded: [coffee-shop.*, city.*, train.*, esc10-baby-cry.*]
  codec_prob: 0.9
model:
  encoder: {name: openai/whisper-medium}
  frame_rate: 25
  dim: 256
  blocks: 2
  feed_forward: 384
  lid_blocks: [1]
  language_scale: 0.3
train:
  init_from: ../../../csasr/models/starter
  epochs: 0
lm:
  prune: 1.5e-7
  token_order: 1
decode:
  methods: [1best, 1best-hotwords, whole-lattice-rescoring, nbest-oracle, llm, llm-hb]
  engine: own
  search:
    search_beam: 26
    lattice_beam: 14
    max_active: 4000
    max_arcs_per_second: 10000
    hotwords: {threshold: 2} # It won on dev, where most sentences have a name.
  prior_scales: [0]
  lm_scales: [0.5, 1.7, 3.0]
llm:
  model:
    name: HuggingFaceTB/SmolLM2-135M-Instruct
    encoder: {name: openai/whisper-small}
