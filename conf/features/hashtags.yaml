# The default features, with the words of hashtags counting as much as any others.
defaults: [default, _self_]
hashtag_weight: 1
