"""Estimate each language's share of a dump, how often its labels are wrong, and whether a model still fits.

A *dump* is any collection of posts, and a post's *label* is the language field that it came with. A *judged*
post is one whose true language is known, from a gold file or from the user's answers on the review page.

`auditor.audit` drives the work, for both the `tweetlang audit` command and `tweetlang.audit` (in `frames`):

1. `counts` reads the dump in batches and keeps running sums. `groups` assigns the posts to groups, and
   `posterior` gives each post's language probabilities, adjusted to the dump's own mix of languages.
2. `samples` finds the judged posts, and checks that they are a random sample.
3. `crosstab` turns the sums into shares with confidence intervals (see `intervals`). `shares` and
   `label_errors` arrange these as the two main tables.
4. `quality` scores the model on the judged posts, and `drift` compares the dump with the training posts.
5. `findings` defines the results, and `sections` and `charts` present them.
"""
