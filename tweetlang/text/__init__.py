"""The tokeniser, which training and classifying share.

`batch` packs texts into arrays, `normalize` repairs them, and `tokenize` splits them into words.
`features.Featuriser` ties these steps together.
"""
