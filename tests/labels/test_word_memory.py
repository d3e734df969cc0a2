"""A user's lists of words, as the memory that a run starts from."""

from tweetlang.labels.memory import Memory


def test_words_of_one_character_show_their_script():
    assert list(Memory().with_words({"xog": ["我", "你", "佢"]}).posts) == ["xog-Hani-x"]
