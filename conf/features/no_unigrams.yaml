# Runs of two and three letters, and no whole words.
defaults: [default, _self_]
max_n: 3
word_weight: 0
