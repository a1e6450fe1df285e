# The demo: a small model on synthetic speech, sized for two CPU cores.
text:
  inventories:
    - {lang: hi, script: Deva, pieces: 120}
    - {lang: en, script: Latn, pieces: 100}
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
  epochs: 6
  align_after: 3
  batch_seconds: 50
  learning_rate: 0.003
  chunk_prob: 0.25
