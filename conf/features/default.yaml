# Whole words, and runs of two to four letters. Names, places and hashtags count for less than other words.
min_n: 2
max_n: 4
word_weight: 4
letters_only: true
fold_scripts: true
presence: false
hashtag_weight: 0.625
name_weight: 0.625
place_weight: 0.125
