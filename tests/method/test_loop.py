"""What a person knows reaches the model: as a judge, as examples, as words, and through an earlier model."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from corpora import QUICK, evaluations, frame, invented_language, quick

import tweetlang
from tweetlang import TweetlangError
from tweetlang.classifier import Classifier
from tweetlang.demo import demo_posts
from tweetlang.evaluation.measure import measure
from tweetlang.evaluation.truth import prepare
from tweetlang.labels.memory import Memory
from tweetlang.languages.lists import word_list
from tweetlang.learner import vw
from tweetlang.learner.correction import Correction, Features
from tweetlang.learner.lexicon_learner import Corrector
from tweetlang.method.judges import FieldJudge
from tweetlang.method.teacher import Teacher
from tweetlang.runtime.progress import Progress
from tweetlang.text.batch import pack
from tweetlang.text.vocabulary import tokenise

pytestmark = pytest.mark.slow

NAMES = ["zorvanth", "quellinby", "plimbrosis"]


@pytest.fixture(scope="module")
def livonian():
    return invented_language().select("text", lang=pl.lit("en"), truth="planted")


@pytest.fixture(scope="module")
def posts(livonian):
    """200 posts of a language without a list, all from English profiles, among 2,000 others."""
    return pl.concat([demo_posts(2000).select("text", lang="code", truth="planted"), livonian.head(200)])


@pytest.fixture(scope="module")
def taught(posts, livonian):
    """Three authors use the first name. One uses the second again and again, and the third is in copies."""
    own = [(f"we saw {NAMES[0]} {when}", when) for when in ("today", "yesterday", "again")]
    own += [(f"my neighbour {NAMES[1]} is {how}", "one") for how in ("ill", "away", "loud", "here")]
    own += [(f"RT @{who}: she has {NAMES[2]} now", who) for who in "abcd"]
    private = pl.DataFrame(own, ["text", "author"], orient="row").with_columns(lang=pl.lit("en"))
    examples = livonian[200:220].select("text", lang="truth")
    everything = pl.concat([posts, private], how="diagonal")
    return tweetlang.train(everything, target="all", examples=examples, **QUICK)


def recall(classifier, livonian):
    return (classifier.detect(livonian["text"][220:]) == "liv").mean()


def test_twenty_examples_teach_a_language_and_its_posts_are_counted(taught, livonian):
    assert recall(taught.classifier, livonian) > 0.9
    assert (taught.labels["label"] == "liv").sum() == pytest.approx(200, abs=15)
    assert len(taught.labels) == 2211
    assert "Examples: 20 Livonian." in taught.log
    assert taught.classifier.learned["liv"] == pytest.approx(220, abs=20)


def test_a_model_holds_no_word_that_fewer_than_three_people_wrote(taught):
    lexicon = taught.classifier.model
    keys = tokenise(NAMES, lexicon.featuriser)[1].keys
    assert np.isin(keys, lexicon.word_keys).tolist() == [True, False, False]
    assert [name in lexicon.memory["words"].tobytes().decode() for name in NAMES] == [True, False, False]
    assert not np.isin(keys[1:], lexicon.memory.get("correction.keys", [])).any()


def test_a_model_that_starts_from_another_forgets_no_language(taught, livonian, tmp_path):
    taught.classifier.save(tmp_path)
    newer = demo_posts(1000, seed=1).select("text", lang="code")
    result = tweetlang.train(newer, target="all", start=tmp_path, **QUICK)
    assert recall(result.classifier, livonian) > recall(taught.classifier, livonian) - 0.03
    assert "liv" in result.classifier.learned
    with pytest.raises(TweetlangError, match="these very posts"):
        tweetlang.train(newer, start=result.classifier, **QUICK)
    with pytest.raises(TweetlangError, match="keeps its word counts"):
        tweetlang.train(newer, start="starter", **QUICK)
    with pytest.raises(TweetlangError, match="need the default mixture"):
        tweetlang.train(newer, start=tmp_path, mixture="none", progress=False)


def test_a_list_of_words_teaches_a_target(posts, livonian):
    words = livonian["text"][200:220].str.join(" ").item().split()
    classifier = tweetlang.train(posts, target="liv", words={"Livonian": words}, **QUICK).classifier
    assert recall(classifier, livonian) > 0.9
    assert classifier.predict(posts["text"].head(2000)).mean() < 0.01


def test_a_judge_is_asked_top_k_new_posts_a_round_and_may_name_a_new_language(
    posts, livonian, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    truth, asked = dict(posts.select("text", "truth").rows()), []

    def judge(texts):
        asked.extend(texts)
        return [truth[text] for text in texts]

    copied = pl.concat(
        [posts, posts.select("RT " + pl.col("text"), "lang", "truth").rename({"literal": "text"})]
    )
    result = tweetlang.train(
        copied, target="all", judge=judge, **QUICK | {"relabel": {"top_k": 60, "rounds": 2}}
    )
    assert len(set(asked)) == len(asked) == 120
    assert result.evaluations["verdicts"].to_list()[-3:] == [0, 60, 120]
    judged = copied.with_columns(result.labels["label"]).filter(
        pl.col("text").str.strip_prefix("RT ").is_in(asked)
    )
    assert len(judged) > 200
    assert judged["label"].to_list() == [truth[text.removeprefix("RT ")] for text in judged["text"]]
    assert recall(result.classifier, livonian) > 0.9


@pytest.fixture(scope="module")
def dialect():
    """Pidgin that differs from English only by an ending, and of which a tenth carries its own code."""
    posts = demo_posts(12_000).filter(pl.col("text").str.contains(r"(\b[a-z]{4,} .*){2}"), planted="en")
    row = pl.int_range(pl.len())
    posts = posts.with_columns(
        text=pl.when(row % 3 == 0)
        .then(pl.col("text").str.replace_all(r"\b([a-z]{4,}) ", "${1}ish "))
        .otherwise("text"),
        planted=pl.when(row % 3 == 0).then(pl.lit("pcm")).otherwise("planted"),
        code=pl.when(row % 30 == 0).then(pl.lit("pcm")).otherwise("planted"),
    )
    study = prepare(posts, "all")
    settings = replace(quick("all", rounds=3), prefilter=replace(quick().prefilter, rule="none"))
    return posts, study, evaluations(study, settings, judge=FieldJudge(posts["planted"], "planted"))


def test_verdicts_reach_unseen_posts_through_their_letters(dialect):
    posts, _, steps = dialect
    unseen, fit = posts.filter("held_out"), steps[-1].fit
    plain, first, last = (
        (each.detect(unseen["text"]) != unseen["planted"].to_numpy()).mean()
        for each in (
            Classifier("all", fit.model.context.mixture.lexicon),
            steps[1].fit.classifier,
            fit.classifier,
        )
    )
    assert last < first <= plain and last < plain / 2
    assert not steps[-1].posts.verdicts.filter(posts["held_out"]).count()


def test_the_served_table_adds_what_a_correction_would(dialect):
    posts, _, steps = dialect
    mixture, texts = (
        steps[-1].fit.model.context.mixture,
        posts["text"].filter(posts["text"].str.len_chars() < 90).head(300),
    )
    plain = replace(mixture.lexicon, tempering=mixture.lexicon.tempering._replace(sure=999.0))
    features, rng = Features.of(texts, plain), np.random.default_rng(0)
    weights = rng.normal(0, 0.05, (len(features.keys) + 1, 2)).astype(np.float32)
    served = Correction(["en", "pcm"], features.keys, weights).compiled_into(
        plain, mixture.words, mixture.grams
    )
    pair = [plain.languages.index(code) for code in ("en", "pcm")]
    added = np.diff((served.log_odds(pack(texts)) - plain.log_odds(pack(texts)))[:, pair])[:, 0]
    expected = np.diff(features.scores(weights)[:, :2])[:, 0]
    assert expected.std() > 0.2
    assert np.abs(added - expected).mean() < 0.25 * expected.std()  # rows hold twelfths of a log-odd


@pytest.mark.parametrize("target", ["en", "all"])
def test_a_judge_who_only_says_no_does_no_harm_and_leaves_no_post_unlabelled(target):
    posts = demo_posts(1200).with_columns(no=pl.when(pl.col("planted") != "en").then(pl.lit("not-en")))
    gold = demo_posts(1500, seed=1).select("text", lang="planted")
    result = tweetlang.train(
        posts, "text", "code", target, gold=gold, judge="no", **QUICK | {"relabel": {"rounds": 2}}
    )
    *_, before, _, after = result.evaluations["accuracy"]
    assert after > before - 0.005
    assert result.labels.filter(pl.col("language") != "und")["label"].null_count() == 0


def with_hidden_dialect(posts):
    """Rewrite every tenth post in an invented dialect that only a judge can tell from English.

    A tenth of its words are Pidgin, half come from its own topics, and its profiles all say `en`.
    """
    rng, english, rows = np.random.default_rng(0), word_list("en"), np.arange(5, len(posts), 10)
    rows += rng.integers(2, size=len(rows)) * 3  # so that a quarter of them are held out
    size = (len(rows), 40)
    sources = [
        np.reshape(word_list("pcm").draw(40 * len(rows), rng), size),
        rng.choice(english.words[500:3500:10], size),
        np.reshape(english.draw(40 * len(rows), rng), size),
    ]
    words = np.choose(rng.choice(3, size, p=[0.1, 0.5, 0.4]), sources)
    texts = [" ".join(each[: 3 + rng.geometric(1 / 7)]) for each in words]
    changes = {"text": texts, "planted": "pcm", "code": "en"}
    return posts.with_columns(posts[name].clone().scatter(rows, values) for name, values in changes.items())


def test_more_verdicts_on_a_hidden_dialect_buy_more_and_the_labels_keep_up():
    posts = with_hidden_dialect(demo_posts(15_000))
    settings = replace(quick(), prefilter=replace(quick().prefilter, rule="none"))
    settings.relabel.top_k, settings.relabel.rounds, settings.mixture.vocabulary = 200, 3, 500_000
    settings.relabel.trust = "always"  # No code bears the dialect out, so the judge cannot be tested.
    study = prepare(posts, "en")
    steps = evaluations(study, settings, judge=FieldJudge(posts["planted"], "planted"))
    before, first, _, last = (measure(study, step).metrics["accuracy"] for step in steps[1:])
    assert before <= first < last and last > before + 0.02
    right = (steps[-1].labels.values == 1) == (posts["planted"] == "en").to_numpy()
    held_out, worded = study.posts.held_out, study.posts.has_words
    assert min(right[worded & held_out].mean(), right[worded & ~held_out].mean()) > last - 0.005


def test_a_correction_that_the_codes_do_not_bear_out_is_left_out():
    posts = demo_posts(1500)
    shuffled = posts.with_columns(code=pl.lit("en"))
    assert evaluations(prepare(shuffled, "all"), quick("all"))[-1].fit.model.strength == 0


def test_a_label_that_a_round_flipped_teaches_nothing():
    settings, study = quick(), prepare(demo_posts(2000), "en")
    fit = evaluations(study, settings)[-1].fit
    flipped = fit.labels.change(np.arange(len(study.posts)) < 200, 1 - fit.labels.values, "round 1")
    with vw.Pool(1) as pool:
        refit = Corrector(fit.model.context.mixture, settings, pool, Progress()).fit(
            flipped, study.posts, "round 1"
        )
    assert np.array_equal(refit.model.log_odds, fit.model.log_odds)
    assert (refit.likeliest_labels() == fit.likeliest_labels())[fit.rows].mean() > 0.99


def test_the_teacher_asks_about_doubtful_posts_and_never_twice(dialect):
    posts, _, steps = dialect
    classifier, texts = steps[1].fit.classifier, pl.concat([posts["text"]] * 2)
    teacher = Teacher(classifier, texts, pl.concat([posts["code"]] * 2))
    first = teacher.ask(50)
    assert max(first) < len(posts)
    assert 1 - classifier.probability(texts[first]).mean() > 3 * (1 - classifier.probability(texts).mean())
    teacher.learn({row: posts["planted"][row] for row in first})
    assert len(second := teacher.ask(50)) == 50 and not set(first) & set(second)
    assert teacher.ask(5, skip=second[:1]) == second[1:6]
    assert teacher.guesses(second[0])[0][0] in dict(classifier.top(texts[second[0]], 6))


@pytest.mark.parametrize("code", ["th", "am"])
def test_posts_that_agree_in_a_script_that_their_list_lacks_keep_their_label(livonian, code):
    own = frame(livonian["text"].head(150).to_list(), [code] * 150)
    english = demo_posts(2000).filter(pl.col("text").str.len_chars() > 30, planted="en").head(60)
    wrong = frame([f"{text} too" for text in english["text"]], [code] * 60)
    study = prepare(pl.concat([own, wrong, demo_posts(1500, seed=1)], how="diagonal"), "all")
    labels = study.posts.classes.column(evaluations(study, quick("all", rounds=1))[-1].fit.labels.values)
    assert (labels[:150] == code).mean() > 0.9
    assert (labels[150:210] == "en").mean() > 0.9


def test_a_variety_of_another_script_does_not_drift_into_latin_posts(livonian):
    greek = pl.col("text").str.replace_many(list("abdegijklnortuwxz"), list("ξψζφχθβγδπρσωλμνκ"))
    mixed = livonian[:30].select(pl.format("{} {}", greek, "text").alias("text"))
    odd = pl.concat([mixed, livonian[30:130].select("text")]).with_columns(lang=pl.lit("es"))
    posts = pl.concat([demo_posts(3000).select("text", lang="code"), odd])
    memory = Memory.of(tweetlang.train(posts, target="all", **QUICK).classifier)
    assert memory.posts["es-Grek-x"] == pytest.approx(30, abs=3)
