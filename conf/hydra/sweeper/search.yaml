# A ready search, chiefly of the mixture. `hydra/sweeper=optuna` uses its ranges when it is given none.
defaults:
  - optuna
  - _self_

n_trials: 20
params:
  mixture.borrowing: tag(log, interval(0.01, 0.2))
  mixture.corpus_share: interval(0.1, 0.8)
  mixture.code_trust: interval(0.4, 1)
  mixture.evenness: tag(log, interval(0.01, 3))
  relabel.top_k: 0,100
