# Later entries win, and the command line wins over all. `schema` is experiments/schema.py.
defaults:
  - schema
  - _self_
  - data: default
  - features: default
  - prefilter: non_latin
  - mixture: default
  - relabel: default
  - train: default
  - eval: default
  - stored: null  # what config=FILE starts from
  - experiment: null
  - hydra: quiet
  - override hydra/hydra_logging: none
  - override hydra/job_logging: none

target: en
seed: 0
authors: true
