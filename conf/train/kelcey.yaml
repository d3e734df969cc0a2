# The 2011 post's. --invariant alone is the update that Vowpal Wabbit made by default then.
shuffles: 10
passes: 1
loss: squared
bits: 18
options: --invariant
