"""The mixture stage: a mixture model over languages, fitted by expectation-maximisation (EM).

`stage.py` is the entry point. It picks the varieties that the posts need (`select_varieties.py`), turns the
posts into arrays (`observations.py`), fits the model (`em.py`), labels the posts (`post_labels.py`) and
compiles the model into the lexicon that classifies new texts (`export.py`).

A *variety* is one way of writing a language, such as Hindi in Latin letters, and is one component of the
mixture. It gives each word a probability from three sources: its word list (`listed.py`), the counts in the
corpus (`estimate.py`), and a character n-gram model for all other words (`spelling.py`).

The package's other terms:

- A *listed* variety has a word frequency list that ships with tweetlang. The list is *full* if it covers most
  running words, and otherwise *thin*. A *learned* variety has no list. The *unknown* variety is a catch-all.
- A post's *code* is the language field that it came with, which is often wrong.
- A *verdict* is a reviewer's statement of a post's language. Verdicts and the *prefilter*, a stage that rules
  languages out by script or characters, set a post's *limits*: the languages that it may be given.
- A word is *borrowed* if it is not from its post's variety, and *spelled* if the n-gram model scores it.
- The *lexicon* is the compiled model: tables of each word's and n-gram's log-odds for every variety. The
  *starter* is the lexicon that ships with tweetlang, and the *correction* is a linear model learned on top.
- The *memory* holds the counts that a run starts from, which come from an earlier model or a user's words.
"""
