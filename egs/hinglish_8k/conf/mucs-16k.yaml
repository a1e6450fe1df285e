# mucs.yaml on the audio of the published figures: 16 kHz, at which no codec is ever applied.
corpus:
  script: ../../../local/prepare_mucs.py
  # script_paths: {archives: /path/to/folder} # If you have the archives already.
prepare:
  sample_rate: 16000
  dev_fraction: 0.03
  max_overrun: 2 # Its times are whole seconds.
model:
  fbank: {sample_rate: 16000, num_bins: 80, high_freq: 7600}
train:
  epochs: 50
  batch_seconds: 600
score:
  published:
    test: {TDNN: 36.9, Transformer: 27.7, "Transformer, realigned": 25.9}
