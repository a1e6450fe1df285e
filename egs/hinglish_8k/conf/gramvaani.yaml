# The full-size system on Gram Vaani's 100 hours of Hindi telephone speech, for a GPU.
corpus:
  script: ../../../local/prepare_gramvaani.py
  # script_paths: {archives: /path/to/folder} # If you have the archives already.
prepare:
  dev_fraction: 0.03
  channel: 0 # Of any MP3 file whose channels differ.
augment:
  codec_prob: 0.3 # These calls have been through a telephone line already.
train:
  epochs: 50
  batch_seconds: 600
score:
  published:
    gv-dev: {TDNN: 30.1, Conformer: 33.4}
    test: {}
