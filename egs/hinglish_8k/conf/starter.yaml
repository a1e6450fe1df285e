# Real speech without a real corpus: a frozen Whisper encoder, trained on Kokoro's voices.
corpus:
  script: ../../../local/prepare_starter.py
  script_paths: {data: ../../../../shared/data}
  script_options: {utterances: 2000}
text:
  inventories:
    - {lang: hi, script: Deva, pieces: 100}
    - {lang: en, script: Latn, pieces: 50}
    - {lang: hi, script: Latn, pieces: 50}
augment:
  speed_prob: 0.9
  speed: [0.85, 1.15]
  pause_prob: 0.6
  equalise_prob: 0.8
  reverb_prob: 0.5
  noise_prob: 0.8
  noise_snr_db: [3, 35]
  noise_dir: ../../../../shared/data/noise
  gain_db: [-20, 4]
  codec_prob: 0.9
model:
  encoder: {name: openai/whisper-small}
  frame_rate: 25
  dim: 192
  blocks: 3
  feed_forward: 384
  lid_blocks: [1, 2]
train:
  epochs: 9
  align_after: 2
  copies: 3
  batch_seconds: 30
  learning_rate: 0.002
  warmup_share: 0.03
  gentle_steps: 300
  chunk_prob: 0
lm:
  prune: 1.0e-7
decode:
  search: {search_beam: 24, lattice_beam: 8, max_active: 4000}
  lm_scales: [0.65, 0.8, 1.0, 1.15, 1.3, 1.5, 1.8]
  word_bonuses: [-3, -2, -1, 0, 1, 2, 3]
