# What each of the paper's ideas buys. Run with `csasr study`.
base: baselines.yaml
arms:
  base: {seeds: [0, 1, 2], against: cascade}
  cascade: {method: cascade, seeds: [0, 1, 2]}
  monolingual: {method: monolingual, seeds: [0, 1, 2]}

  joint-tokenizer:
    set: {text.joint: true}
  no-lid-heads: # And so no LID loss, LAL or injection.
    set: {model.lid_blocks: []}
  no-injection:
    set: {model.inject_posteriors: false}
  no-lal:
    set: {train.loss.lal_weight: 0}
  peaky-ctc:
    set: {train.loss.prior_scale: 0, train.loss.confidence_weight: 0}
  no-codecs:
    set: {augment.codec_prob: 0}
  switch-noise: # The base goes without, as a frozen encoder has to hear the corpus again for it.
    set: {augment.switch_noise_prob: 0.3, train.align_after: 2}
  no-domain-lm:
    set: {lm.domain_text: false}

  romanised:
    set: {corpus.script_options.hindi: romanised, text.script: latin}
  romanised-joint: # No inventory for romanised Hindi: it shares its pieces with English.
    against: romanised
    set: {corpus.script_options.hindi: romanised, text.script: latin, text.joint: true}

  # The starter model's units, which are not the paper's: English pieces that are Hindi's twins.
  english-by-sound:
    set:
      text.inventories:
        - {lang: hi, script: Deva, pieces: 150}
        - {lang: en, script: Latn, by_sound: true}
      model.language_scale: 0.3

  # Less speech gets more epochs, and so as many updates.
  hours-0.36:
    set: {prepare.train_hours: 0.36, train.epochs: 12, train.align_after: 12}
  hours-0.18:
    set: {prepare.train_hours: 0.18, train.epochs: 24, train.align_after: 24}
