# Whole words in place of the 2011 n-grams.
defaults: [kelcey, _self_]
max_n: 0
word_weight: 1
