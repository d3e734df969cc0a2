# The features of the 2011 article: the set of character 1-, 2- and 3-grams, without hashtags, mentions and links.
# A lexicon cannot hold these (see letters_only and presence), so this choice also switches to the from-scratch learner.
min_n: 1
max_n: 3
word_weight: 0
letters_only: false
fold_scripts: false
presence: true
hashtag_weight: 0
