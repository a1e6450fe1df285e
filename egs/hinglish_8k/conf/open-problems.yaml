# Causal LAL and prosody on the demo's corpus, with larger held-out sets. Run with `csasr study`.
base: demo.yaml
set:
  corpus.demo.dev: 300
  corpus.demo.test: 1000
  lm.token_order: 1
  decode.engine: own
  decode.prior_scales: [0.3]
arms:
  # The demo's own network, heard whole, and in chunks with and without a look-ahead.
  plain-full:
  plain-200ms:
    set: {decode.chunking: &ahead {chunk: 0.16, history: 1.28, look_ahead: 0.2}}
  plain-0ms:
    set: {decode.chunking: &causal {chunk: 0.16, history: 1.28, look_ahead: 0}}
    against: plain-200ms

  # Causal LAL, with distillation from the same pass.
  causal-full:
    set: {train.loss.causal_lal: true, train.loss.distil_weight: 1}
  causal-200ms:
    set:
      train.loss.causal_lal: true
      train.loss.distil_weight: 1
      decode.chunking: *ahead
    against: causal-full
  causal-0ms:
    set:
      train.loss.causal_lal: true
      train.loss.distil_weight: 1
      decode.chunking: *causal
    against: causal-200ms

  # Prosody, after a short training.
  short:
    set: {train.epochs: 2, decode.search.lattice_beam: 4}
  short-prosody:
    set: {train.epochs: 2, decode.search.lattice_beam: 4, model.prosody: true}
    against: short
