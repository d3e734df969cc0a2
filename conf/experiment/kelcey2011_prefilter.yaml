# @package _global_
# The 2011 post's "even simpler solution": before and after its four characters, with no rounds.
defaults:
  - override /features: kelcey
  - override /prefilter: kelcey
  - override /mixture: none
  - override /relabel: none
  - override /train: kelcey
