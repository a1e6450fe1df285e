# The settings of `csasr finetune`, to which it adds the corpus and all that the model decides.
prepare:
  dev_fraction: 0.1
  test_fraction: 0.1
train:
  epochs: 8
  align_after: 1
  learning_rate: 0.0005
  batch_seconds: 60
  gentle_steps: 0
  copies: 2
decode:
  methods: [ctc-greedy-search, 1best]
  engine: own
