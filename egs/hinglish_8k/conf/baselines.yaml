# Our system beside the paper's two baselines, all on one frozen Whisper encoder.
corpus:
  script: ../../../local/prepare_study.py
  script_paths: {data: ../../../../shared/data, written: ../text}
augment:
  speed: [0.87, 1.14]
  pause_prob: 0.5
  pause_seconds: 0.5
  equalise_prob: 0.8
  reverb_prob: 0.3
  noise_prob: 0.85
  noise_snr_db: [-2, 25]
  noise_dir: ../../../../shared/data/noise
  noise_excluded: [coffee-shop.*, city.*, train.*, esc10-baby-cry.*]
  switch_noise_prob: 0
  codec_prob: 0.9
  freq_masks: 0
model:
  encoder: {name: openai/whisper-small}
  frame_rate: 25
  dim: 192
  blocks: 2
  feed_forward: 384
  input_dropout: 0.35
  lid_blocks: [1]
train:
  epochs: 6
  align_after: 6
  copies: 2
  batch_seconds: 50
  learning_rate: 0.003
  warmup_share: 0.03
  gentle_steps: 80
  chunk_prob: 0
lm:
  token_order: 1
decode:
  methods: [ctc-greedy-search, 1best, monolingual, cascade]
  engine: own
  lm_scales: [0.3, 1.1, 3.0]
  word_bonuses: [-8, 2, 8]
