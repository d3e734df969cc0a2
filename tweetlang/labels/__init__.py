"""The data that training works on: posts, their language labels, and a reviewer's answers.

- `posts` holds the corpus, `labels` the current label of each post, and `classes` the values of a label.
- `verdicts` reads and writes the file of a reviewer's answers.
- `memory` holds what a run starts from, if it continues an earlier model.
- `sampling` and `corpus_sample` draw reproducible samples.
"""
