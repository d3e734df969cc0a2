# The 2011 features without single characters.
defaults: [kelcey, _self_]
min_n: 2
