# About 300 hours of your own calls to a live model, on one GPU. Paths start from this folder.
estimate: true # Print the time and the disk that it will take, and stop if the disk is too small.
corpus:
  source: calls.csv # Or a layout of spreadsheets, a Kaldi data folder, or Lhotse manifests.
  sets: {} # Such as {train-labelled: labels/train.jsonl}, from `csasr label`.
prepare:
  dev_fraction: 0.02
  test_fraction: 0.02
text:
  inventories:
    - {lang: hi, script: Deva, pieces: 300}
    - {lang: en, script: Latn, pieces: 300}
    - {lang: hi, script: Latn, pieces: 300}
augment: # These calls have noise and a codec already.
  noise_prob: 0.4
  noise_snr_db: [5, 30]
  codec_prob: 0.3
model:
  lag: 0 # Training in chunks makes word times late. docs/models.md tells how to measure this.
train:
  epochs: 30
  average_epochs: 5
  batch_seconds: 600
lm:
  text: [] # Domain text, a sentence to a line.
  prune: 1.0e-8
decode:
  methods: [ctc-greedy-search, 1best, whole-lattice-rescoring]
  engine: own
  chunking: {} # So that the scores, and the tuned scales, are those of a live call.
