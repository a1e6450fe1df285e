# Real speech without a real corpus: a frozen Whisper encoder, trained on Kokoro's voices.
corpus:
  script: ../../../local/prepare_starter.py
  script_paths: {data: ../../../../shared/data, written: ../text}
  script_options: {utterances: 4000}
text:
  inventories:
    - {lang: hi, script: Deva, pieces: 150}
    - {lang: en, script: Latn, by_sound: true}
augment:
  speed_prob: 0.8
  speed: [0.87, 1.14]
  pause_prob: 0.7
  pause_seconds: 0.7
  equalise_prob: 0.8
  reverb_prob: 0.45
  noise_prob: 0.85
  noise_snr_db: [2, 32]
  noise_dir: ../../../../shared/data/noise
  noise_excluded: [coffee-shop.*, city.*, train.*, esc10-baby-cry.*]
  gain_db: [-18, 12]
  switch_noise_prob: 0
  codec_prob: 0.9
  freq_masks: 0
model:
  encoder: {name: openai/whisper-medium}
  frame_rate: 25
  dim: 256
  blocks: 2
  feed_forward: 384
  input_dropout: 0.35
  lid_blocks: [1]
  language_scale: 0.3
train:
  epochs: 8
  align_after: 8
  copies: 2
  batch_seconds: 50
  learning_rate: 0.003
  warmup_share: 0.03
  gentle_steps: 150
  chunk_prob: 0
lm:
  prune: 1.5e-7
  token_order: 1
decode:
  methods: [ctc-greedy-search, 1best, whole-lattice-rescoring, mbr, lattice-oracle]
  engine: own
  search: {search_beam: 26, lattice_beam: 14, max_active: 4000, max_arcs_per_second: 10000}
  prior_scales: [0]
  lm_scales: [0.5, 1.7, 3.0]
