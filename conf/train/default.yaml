shuffles: 4
passes: 1
loss: logistic
bits: 21
target_weight: 2
options: --adaptive --invariant -l 2
