# What each of the paper's ideas buys: csasr study egs/hinglish_8k/conf/ablations.yaml
base: baselines.yaml
arms:
  base:
