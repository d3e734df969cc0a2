# Words and their character n-grams; names, places and hashtags count for less.
min_n: 1
max_n: 4
words: true
letters_only: true
fold_scripts: true
presence: false
hashtag_weight: 0.3
name_weight: 0.5
place_weight: 0.2
