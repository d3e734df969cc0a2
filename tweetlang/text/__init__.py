"""The tokeniser, which training and classifying share.

`batch` packs texts into arrays of code points, `normalize` repairs them (it undoes HTML and escapes, for
example), and `tokenize` splits them into words. `features.Featuriser` ties these steps together.
"""
