# The 2011 post's: the set of character 1-, 2- and 3-grams, without hashtags, mentions and links.
min_n: 1
max_n: 3
word_weight: 0
letters_only: false
fold_scripts: false
presence: true
hashtag_weight: 0
