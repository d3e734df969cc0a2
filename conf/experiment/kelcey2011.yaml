# @package _global_
# The 2011 post's loop: ten evaluations of ten shuffles.
defaults:
  - override /features: kelcey
  - override /prefilter: none
  - override /mixture: none
  - override /relabel: kelcey
  - override /train: kelcey
