shuffles: 4
passes: 1
loss: logistic
bits: 20
options: --adaptive --invariant -l 4
