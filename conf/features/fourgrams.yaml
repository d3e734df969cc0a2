# The 2011 features, up to 4-grams.
defaults: [kelcey, _self_]
max_n: 4
