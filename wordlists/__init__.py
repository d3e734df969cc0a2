"""Builds the word lists and the starter model that tweetlang ships, from pinned packages.

This package is not part of the wheel. Run it with `python -m wordlists`; docs/languages.md describes the
data.

A *variety* is one way of writing a language, such as Hindi in Latin letters, and each has one list. The
*starter* is the classifier that is made from the lists alone.

- `packages` fetches the sources, and `sources` and `tesseract` read words from them.
- `standards`, `relatives`, `scripts` and `keyboards` derive further words by rule.
- `build` assembles and writes each list, and `starter` compiles the lists into a model.
"""
