# What phrase mixing buys, and what a third language costs.
# Every arm has the same sentences, voices, number of utterances, network, epochs and tuning.
base: tanglish.yaml
arms:
  monolingual:
    set: {corpus.mixing.mixed_share: 0, corpus.mixing.lm_mixed_share: 0}
  monolingual-unigram: # An LM that holds nothing against a switch.
    set: {corpus.mixing.mixed_share: 0, corpus.mixing.lm_mixed_share: 0, lm.order: 1}
  monolingual-no-heads: # Heads that never heard a switch may hold the network to one language.
    set: {corpus.mixing.mixed_share: 0, corpus.mixing.lm_mixed_share: 0, model.lid_blocks: []}
  mixed-text:
    set: {corpus.mixing.mixed_share: 0}
  synthesised:
    against: monolingual-no-heads
  spliced:
    against: monolingual-no-heads
    set: {corpus.mixing.speech: spliced}
  three-languages:
    against: synthesised
    set:
      corpus.mixing.languages: [ta, en, hi]
      corpus.mixing.held_out.dev: ../text/dev-three.txt
      corpus.mixing.held_out.test-three: ../text/test-three.txt
      text.inventories:
        - {lang: ta, script: Taml, pieces: 150}
        - {lang: en, script: Latn, pieces: 150}
        - {lang: hi, script: Deva, pieces: 150}
