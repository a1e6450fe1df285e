# The full-size model on your own calls, for a GPU. Paths start from this file's folder.
corpus:
  source: calls.csv # Or a Kaldi data folder, or Lhotse manifests.
lm:
  text: [] # Domain text, a sentence to a line.
model:
  lag: 0 # Training in chunks makes word times late. docs/models.md tells how to measure this.
train:
  batch_seconds: 600
