# Tamil-English from parallel text alone: mixed, spoken by espeak-ng, and sized for one CPU core.
corpus:
  mixing:
    text: ../text/parallel.tsv
    phrases: ../text/loans.tsv
    languages: [ta, en]
    lm_sentences: 40000
    utterances: 2200
    mixed_share: 0.8
    word_lists: 1400
    held_out: {dev: ../text/dev.txt, test: ../text/test.txt}
text:
  inventories:
    - {lang: ta, script: Taml, pieces: 150}
    - {lang: en, script: Latn, pieces: 150}
model:
  fbank: {num_bins: 32}
  frame_rate: 25
  subsampling_channels: 16
  dim: 96
  blocks: 3
  feed_forward: 192
  dropout: 0
  lid_blocks: [2]
train:
  epochs: 8
  align_after: 8
  gentle_steps: 350
  batch_seconds: 24
  learning_rate: 0.004
  warmup_share: 0.02
  chunk_prob: 0
augment:
  speed_prob: 0.3
  pause_prob: 0
  equalise_prob: 0.3
  reverb_prob: 0
  noise_snr_db: [3, 30]
  band_limit_prob: 0
  switch_noise_prob: 0
  codecs: {g711-ulaw: 1}
  packet_loss_prob: 0
  spec_augment_prob: 0.2
decode:
  methods: [ctc-greedy-search, 1best]
  engine: own
  search: {max_active: 500}
  prior_scales: [0.3, 0.6, 0.9]
