# The full-size system on MUCS 2021's 90 hours of Hindi-English lectures, at 8 kHz, for a GPU.
corpus:
  script: ../../../local/prepare_mucs.py
  # script_paths: {archives: /path/to/folder} # If you have the archives already.
prepare:
  dev_fraction: 0.03
  max_overrun: 2 # Its times are whole seconds.
train:
  epochs: 50
  batch_seconds: 600
score:
  published: # These systems heard 16 kHz. mucs-16k.yaml compares like with like.
    test: {TDNN: 36.9, Transformer: 27.7, "Transformer, realigned": 25.9}
