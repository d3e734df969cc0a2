# Vowpal Wabbit as it comes today.
shuffles: 10
passes: 1
loss: squared
bits: 18
options: ""
