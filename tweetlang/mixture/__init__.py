"""The mixture stage: a mixture model over languages, fitted by expectation-maximisation (EM).

`stage.py` is the entry point. It picks the varieties that the posts need (`select_varieties.py`), turns the
posts into arrays (`observations.py`), fits the model (`em.py`), labels the posts (`post_labels.py`) and
compiles the model into the lexicon that classifies new texts (`export.py`).

A *variety* is one way of writing a language, such as Hindi in Latin letters, and is one component of the
mixture. It gives each word a probability from three sources: its word list (`listed.py`), the counts in the
corpus (`estimate.py`), and a character n-gram model for all other words (`spelling.py`).
"""
