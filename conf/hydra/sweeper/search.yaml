# A search of the features and the mixture. `hydra/sweeper=optuna` uses these ranges when it is given none.
defaults:
  - optuna
  - _self_

n_trials: 20
params:
  features.min_n: range(1, 4)
  features.max_n: range(3, 7)
  features.word_weight: tag(log, interval(1, 16))
  mixture.borrowing: tag(log, interval(0.01, 0.2))
  mixture.corpus_share: interval(0.1, 0.8)
  mixture.code_trust: interval(0.4, 1)
  mixture.evenness: tag(log, interval(0.01, 3))
