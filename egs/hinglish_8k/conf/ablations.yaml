# What each of the paper's ideas buys. Run with `csasr study`.
base: baselines.yaml
arms:
  base: {seeds: [0, 1, 2]}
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

  # Less speech gets more epochs, or it would be short of steps too.
  hours-0.6:
    set: {prepare.train_hours: 0.6, train.epochs: 12, train.align_after: 12}
  hours-0.3:
    set: {prepare.train_hours: 0.3, train.epochs: 18, train.align_after: 18}
  hours-0.15:
    set: {prepare.train_hours: 0.15, train.epochs: 28, train.align_after: 28}
