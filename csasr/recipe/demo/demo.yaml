# The demo: a small model on synthetic speech, sized for two CPU cores.
text:
  inventories:
    - {lang: hi, script: Deva, pieces: 250}
    - {lang: en, script: Latn, pieces: 250}
    - {lang: hi, script: Latn, pieces: 100}
model:
  fbank: {num_bins: 40}
  subsampling_channels: 32
  dim: 128
  blocks: 4
  feed_forward: 256
  dropout: 0
  lid_blocks: [2, 3]
train:
  epochs: 4
  align_after: 2
  batch_seconds: 30
  gentle_steps: 350
  warmup_share: 0.03
  learning_rate: 0.003
  chunk_prob: 0.25
augment:
  reverb_prob: 0.1
  switch_noise_prob: 0.15
  spec_augment_prob: 0.5
  speed: [0.87, 1.13]
