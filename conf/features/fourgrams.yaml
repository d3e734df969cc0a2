# Runs of one to four letters, and no whole words.
defaults: [default, _self_]
min_n: 1
word_weight: 0
