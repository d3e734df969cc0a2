"""Builds the language data that tweetlang ships, from pinned packages. docs/languages.md describes it."""
