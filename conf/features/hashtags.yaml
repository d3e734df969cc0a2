# The 2011 features, keeping hashtags.
defaults: [kelcey, _self_]
hashtag_weight: 1
