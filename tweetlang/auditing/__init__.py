"""Estimate each language's share of a dump, how often its labels are wrong, and whether a model still fits.

`findings.audit` drives the work, for both `tweetlang.audit` (see `frames`) and the `tweetlang audit` command:

1. `counts` reads the dump in parts and keeps running sums. `groups` assigns the posts to groups, and
   `posterior` gives each post's language probabilities, adjusted to the dump's own mix of languages.
2. `samples` finds the posts whose true language is known, and checks that they are a random sample.
3. `crosstab` turns the sums into shares with confidence intervals (see `intervals`). `shares` and
   `label_errors` arrange these as the two main tables.
4. `quality` scores the model on the known posts, and `drift` compares the dump with a pin's card.
5. `sections`, `charts` and `page` present the findings.

A *claim* is a post's language label as this package holds it: a code, several codes joined by spaces, or
`not-` and a code. A *judged* post is one whose true language is known, from gold labels or a user's verdicts.
"""
