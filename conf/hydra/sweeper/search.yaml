# A ready search of the settings that move accuracy. `hydra/sweeper=optuna` uses its ranges when given none.
defaults:
  - optuna
  - _self_

n_trials: 20
params:
  features.max_n: 3,4,5
  mixture.target_weight: tag(log, interval(0.5, 4))
  relabel.top_k: 0,50,200
