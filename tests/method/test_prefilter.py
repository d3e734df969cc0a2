import pytest
from corpora import frame

from tweetlang.evaluation.truth import prepare
from tweetlang.method.prefilter import NotApplicable, find_foreign, mine_characters
from tweetlang.settings import PrefilterSettings

TEXTS = {
    "plain words": "en",
    "watching 千と千尋の神隠し with all of my friends": "en",
    "今日の天気はいいですね": "ja",
    "привет, как твои дела": "en",
    "mañana será otro día": "es",
    "all good here": "en",
    "more of the same": "en",
    "nothing to see": "en",
}


def marked(target="en", **settings):
    posts = prepare(frame(list(TEXTS), list(TEXTS.values())), target).posts
    return [
        row for row, foreign in enumerate(find_foreign(posts, PrefilterSettings(**settings))[0]) if foreign
    ]


def test_characters_mark_every_post_that_holds_one():
    assert marked(chars="иのلน") == [1, 2, 3]


def test_characters_are_not_a_pattern():
    assert marked(chars=".[,") == [3]


def test_the_script_rule_spares_a_foreign_name_and_the_targets_own_script():
    assert marked() == [2, 3]
    assert marked("ja") == [3]


def test_a_set_made_for_english_is_not_applied_to_another_target():
    with pytest.raises(NotApplicable, match="chosen for target=en"):
        marked("es", chars="иのلน", made_for="en")
    with pytest.raises(NotApplicable, match="の is in 100% of the posts labelled ja"):
        marked("ja", chars="иのلน")


def test_mining_picks_one_letter_for_each_foreign_group_and_none_of_the_targets():
    texts = ["a café in town"] * 100 + ["да"] * 60 + ["años de café"] * 40 + ["ok да"] * 5
    posts = prepare(frame(texts, ["en"] * 100 + ["ru"] * 60 + ["es"] * 40 + ["en"] * 5), "en").posts
    assert mine_characters(posts, 10) == ["д", "ñ"]
