# Kannada-English, from Kannada text and a list of loans.
# The texts are small model-written samples: put your own in their place.
corpus:
  mixing:
    text: ../text/sentences.txt
    phrases: ../text/loans.tsv
    word_lists: 1000
    held_out: {dev: ../text/dev.txt, test: ../text/test.txt}
text:
  inventories:
    - {lang: kn, script: Knda}
    - {lang: en, script: Latn}
model: {fbank: {num_bins: 32}, dim: 96, blocks: 3, feed_forward: 192, dropout: 0, lid_blocks: [2]}
train: {epochs: 8, gentle_steps: 350, batch_seconds: 24, learning_rate: 0.004, warmup_share: 0.02}
