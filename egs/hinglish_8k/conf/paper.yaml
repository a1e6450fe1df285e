# The settings of "Code-Switching at 8kHz", for a GPU and a few hundred hours of your own calls.
# They are all spelled out, as csasr's defaults follow its own measurements. What the paper does
# not give, such as the width and the optimiser, is left at the default.
corpus:
  source: calls.csv # Or a Kaldi data folder, or Lhotse manifests.
text:
  script: as-written # So that romanised Hindi trains the third inventory.
  inventories: # The paper gives only their total, about 17,000.
    - {lang: hi, script: Deva, pieces: 7500}
    - {lang: en, script: Latn, pieces: 7500}
    - {lang: hi, script: Latn, pieces: 2000}
augment:
  noise_snr_db: [-2, 15] # The range of the paper's test calls.
  codecs: {g711-ulaw: 1, g711-alaw: 1}
  switch_noise_prob: 0.3 # The paper gives no share.
  switch_noise_snr_db: [0, 5]
model:
  blocks: 12
  lid_blocks: [4, 8]
  inject_posteriors: true
  prosody: false # Like causal LAL, one of the paper's open problems.
train:
  batch_seconds: 600
  look_ahead: 0.2
  look_ahead_prob: 1
  loss:
    lid_weight: 0.3
    lal_weight: 0.4
    causal_lal: false
    # Non-peaky CTC, for which the paper gives no weights.
    prior_scale: 0.3
    confidence_weight: 0.05
lm:
  text: [] # Domain text, a sentence to a line.
decode:
  methods: [ctc-greedy-search, shallow-fusion, 1best]
  chunking: {look_ahead: 0.2}
export:
  look_ahead_ms: 200
