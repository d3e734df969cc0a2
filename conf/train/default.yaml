shuffles: 4
passes: 1
loss: logistic
bits: 21
options: --adaptive --invariant -l 2
