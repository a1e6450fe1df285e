# The demo: a small model on synthetic speech, sized for two CPU cores.
text:
  inventories:
    - {lang: hi, script: Deva, pieces: 250}
    - {lang: en, script: Latn, pieces: 250}
    - {lang: hi, script: Latn, pieces: 100}
model:
  fbank: {num_bins: 40}
  lag: 0.2
  subsampling_channels: 32
  dim: 128
  blocks: 4
  feed_forward: 256
  dropout: 0
  lid_blocks: [2, 3]
train:
  epochs: 11
  align_after: 3
  gentle_steps: 350
  batch_seconds: 28
  learning_rate: 0.004
  warmup_share: 0.02
  chunk_prob: 0.9
  max_chunk: 0.32
augment:
  speed: [0.87, 1.13]
  pause_prob: 0.15
  pause_seconds: 1
  reverb_prob: 0.05
  band_limit_prob: 0.15
  switch_noise_prob: 0.1
  packet_loss_prob: 0.05
  spec_augment_prob: 0.2
decode:
  search: {max_active: 500, lattice_beam: 10}
