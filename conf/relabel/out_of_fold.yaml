# Rank by models that did not train on the post.
defaults: [default, _self_]
ranking: out_of_fold
folds: 3
