# The full-size system on MUCS 2021's 95 hours of Hindi, recorded at 8 kHz, for a GPU.
corpus:
  script: ../../../local/prepare_mucs_hindi.py
  # script_paths: {archives: /path/to/folder} # If you have the archives already.
prepare:
  dev_fraction: 0.03
train:
  epochs: 50
  batch_seconds: 600
score:
  published: {test: {}} # No figures, but WER on the references as written.
