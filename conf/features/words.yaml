# Whole words alone. A word that the model lacks tells only which script it is in.
defaults: [default, _self_]
max_n: 0
