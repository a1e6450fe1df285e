# The full-size model on your own calls, for a GPU. Paths start from this file's folder.
corpus:
  source: calls.csv # Or a Kaldi data folder, or Lhotse manifests.
lm:
  text: [] # Domain text, a sentence to a line.
train:
  batch_seconds: 600
