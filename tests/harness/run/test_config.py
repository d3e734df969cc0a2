import tarfile
from pathlib import Path

import pytest
from forks import forked
from omegaconf import OmegaConf

from experiments.run.compose import plan_sweep
from experiments.schema import CONFIG_FORMAT, DEFAULTS, Config, flatten
from tweetlang.reading import find_files
from tweetlang.runtime.errors import TweetlangError
from tweetlang.settings import RETIRED, RelabelSettings, Settings


def configs(*arguments, multirun=False, folder=None):
    return [variant.config for variant in plan_sweep(list(arguments), multirun, folder).variants]


def names(*arguments):
    return [variant.name for variant in plan_sweep(list(arguments), multirun=True).variants]


def test_the_default_config_is_the_librarys_default():
    assert configs("data.path=posts")[0].settings() == Settings(relabel=RelabelSettings(judge="model"))
    assert configs()[0].relabel.judge == "planted"


def test_the_presets_are_the_posts_two_experiments():
    loop, prefilter = configs("experiment=kelcey2011,kelcey2011_prefilter", multirun=True)
    assert (loop.relabel.rounds, loop.train.shuffles, loop.features.max_n) == (9, 10, 3)
    assert (loop.prefilter.rule, loop.prefilter.chars, loop.mixture.enabled) == ("none", "", False)
    assert (prefilter.relabel.rounds, prefilter.prefilter.chars, prefilter.train) == (0, "иのلน", loop.train)


def test_values_and_groups_on_the_command_line_win_over_a_preset():
    [config] = configs("relabel.rounds=3", "features=words", "+experiment=kelcey2011", "mixture=default")
    assert (config.relabel.rounds, config.features.max_n, config.mixture.enabled) == (3, 0, True)
    assert config.train.shuffles == 10


@pytest.mark.parametrize("multirun", [False, True])
@pytest.mark.parametrize(
    "name", ["my posts", "day=1", "données (2)", "a,b", "it's", "[x]~{y}", "123", "a\\b"]
)
def test_paths_work_as_typed(tmp_path, monkeypatch, name, multirun):
    monkeypatch.chdir(tmp_path)
    (tmp_path / name).touch()
    [config] = configs(f"data.path={name}", f"eval.gold={name}", multirun=multirun)
    assert config.data.path == config.eval.gold == str(tmp_path / name)


def test_a_pattern_works_in_a_folder_whose_name_looks_like_one(tmp_path, monkeypatch):
    folder = tmp_path / "posts [1]"
    folder.mkdir()
    (folder / "a.csv").touch()
    monkeypatch.chdir(folder)
    assert find_files(configs("data.path=*.csv")[0].data.path) == [folder / "a.csv"]


def test_text_works_as_typed():
    [config] = configs("prefilter.chars=иのلน", "target=no", "data.id=007", "train.options=--l2 1e-6 -l 2")
    assert (config.prefilter.chars, config.target, config.data.id) == ("иのلน", "no", "007")
    assert config.train.options == "--l2 1e-6 -l 2"
    swept = configs("prefilter.chars=и,のل", "data.reviews=null", multirun=True)
    assert [(each.prefilter.chars, each.data.reviews) for each in swept] == [("и", None), ("のل", None)]


@pytest.mark.slow
def test_runs_are_named_after_what_differs():
    assert names("relabel.top_k=range(50,151,50)", "seed=1") == ["top_k=50", "top_k=100", "top_k=150"]
    assert names("prefilter.chars=и,の", "train=kelcey,default")[1] == "chars=и train=default"
    assert names("experiment=kelcey2011", "data.demo_size=500") == ["experiment=kelcey2011"]
    assert names("mixture.enabled=true,false") == ["enabled=true", "enabled=false"]
    assert names() == ["default"]


@pytest.mark.parametrize(
    "sweep",
    [
        ["features=default,kelcey,words", "mixture=default,none"],
        ["experiment=kelcey2011,kelcey2011_prefilter", "train=kelcey,vw_defaults", "seed=1,2"],
        ["data.path=/a/rather/long/folder/one.csv,/a/rather/long/folder/two.csv"],
    ],
)
def test_names_differ_in_what_mlflows_table_shows_of_them(sweep):
    labels = [variant.label for variant in plan_sweep(sweep, multirun=True).variants]
    assert len({label[:21] for label in labels}) == len(labels) > 1


@pytest.mark.slow
def test_a_preset_can_be_swept_against_none():
    plain, preset = configs("experiment=null,kelcey2011", multirun=True)
    assert plain.settings() == configs()[0].settings() != preset.settings()


def test_choices_are_kept_as_typed():
    typed = ["features=words,kelcey", "prefilter.chars=и'", "data.path=my posts/", "data.reviews=null"]
    assert plan_sweep(typed, multirun=True).variants[1].choices == {
        "features": "kelcey",
        "prefilter.chars": "и'",
        "data.path": "my posts/",
        "data.reviews": "null",
    }


def test_a_tilde_unsets_a_key_or_stage_or_else_gives_back_its_default():
    [config] = configs("experiment=kelcey2011_prefilter", "~train.shuffles", "~prefilter.chars", "~features")
    assert (config.train.shuffles, config.features) == (Settings().train.shuffles, Settings().features)
    assert (config.prefilter.chars, config.train.loss) == ("", "squared")
    [config] = configs("~mixture", "~data.reviews", "eval.gold=gold.csv", "~eval.gold", "~experiment")
    assert (config.mixture.enabled, config.data.reviews, config.eval.gold) == (False, None, None)


@pytest.mark.parametrize(
    ("arguments", "shown"),
    [
        (["--cfg", "target=pt"], "target: pt"),
        (["--cfg", "job", "-m", "seed=1,2"], "# seed=2"),
        (["--cfg", "seed=${relabel.top_k}"], "seed: ${relabel.top_k}"),
        (["seed=${relabel.top_k}", "relabel.top_k=7", "--cfg", "--resolve"], "seed: 7"),
        (["-c", "~mixture", "-p", "mixture"], "# mixture=none\n# @package mixture\nenabled: false"),
        (["--cfg", "hydra", "hydra/launcher=joblib"], "JoblibLauncher"),
        (["--info", "target=pt"], "target: pt"),
        (["--info", "defaults-tree", "features=words"], "features: words"),
    ],
)
@pytest.mark.slow
def test_hydras_options_show_the_config_and_run_nothing(tmp_path, arguments, shown):
    (folder := tmp_path / "empty").mkdir()
    assert shown in forked("run", *arguments, cwd=folder, check=True).stdout
    assert not list(folder.iterdir())


@pytest.mark.parametrize(
    ("argument", "words"),
    [
        ("relabel.topk=5", ["relabel.topk", "mean relabel.top_k?"]),
        ("+relabel.topk=5", ["relabel.topk", "mean relabel.top_k?"]),
        ("mixture.samples=5", ["no longer a key"]),
        ("shuffles=5", ["mean train.shuffles?"]),
        ("relabel.top_k=50,-1", ["relabel.top_k=-1", "nearest valid value is 0"]),
        ("relabel.top_k=50,many", ["relabel.top_k", "whole number", "many"]),
        ("relabel.top_k=null", ["relabel.top_k", "whole number"]),
        ("relabel.top_k=5 0)", ["relabel.top_k"]),
        ("relabel.top_k=range(5,5)", ["empty"]),
        ("train.loss=logistc", ["train.loss", "mean logistic?"]),
        ("train.options=--no_such_option", ["train.options"]),
        ("features=kelcey,kelsey", ["features=kelsey", "mean kelcey?"]),
        ("experiment=kelcey", ["mean kelcey2011?"]),
        ("hydra/launcher=joblb", ["joblib"]),
        ("target=12", ["target=12"]),
        ("data.path=", ["data.path is empty"]),
        ("posts.jsonl", ["key=value"]),
        ("~relabel.topk", ["mean relabel.top_k?"]),
        ("relabel.top_k=interval(1,9)", ["hydra/sweeper=optuna"]),
    ],
)
def test_a_mistake_names_the_key_and_the_nearest_valid_one(argument, words):
    with pytest.raises(TweetlangError) as refusal:
        configs(argument, multirun=True)
    assert all(word in str(refusal.value) for word in words), refusal.value
    assert "+" not in str(refusal.value)


def test_several_values_need_the_multirun_flag():
    with pytest.raises(TweetlangError, match="add -m"):
        configs("relabel.top_k=1,2")


def test_own_config_files_add_to_and_replace_the_shipped_ones(tmp_path):
    files = {
        "features/mine.yaml": "defaults: [kelcey, _self_]\nmax_n: 5",
        "train/kelcey.yaml": "shuffles: 7",
        "relabel/mistyped.yaml": "topk: 7",
        "experiment/oslo.yaml": "# @package _global_\ntarget: no\nhydra: {sweeper: {params: {seed: '1,2'}}}",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text(text)
    found = configs("features=mine", "train=kelcey", "experiment=oslo", multirun=True, folder=tmp_path)
    assert [(each.features.max_n, each.train.shuffles, each.target) for each in found] == [(5, 7, "no")] * 2
    assert [each.seed for each in found] == [1, 2]
    with pytest.raises(TweetlangError, match=r"relabel\.topk.*relabel\.top_k"):
        configs("relabel=mistyped", folder=tmp_path)


@pytest.mark.slow
def test_a_stored_config_is_a_start_that_the_command_line_overrules(tmp_path):
    [original] = configs("experiment=kelcey2011", "target=no", "seed=3", "prefilter.chars=и", "data.path=a b")
    path = tmp_path / "config.yaml"
    OmegaConf.save({"format": CONFIG_FORMAT, **original.stored()}, path)
    assert configs(f"config={path}") == [original]
    [changed] = configs("seed=4", "train=default", f"config={path}")
    assert (changed.seed, changed.train, changed.features) == (4, Settings().train, original.features)

    OmegaConf.save({"format": CONFIG_FORMAT + 1, **original.stored()}, path)
    with pytest.raises(TweetlangError, match="newer"):
        configs(f"config={path}")


def test_a_stored_config_adds_no_choice_to_a_group(tmp_path):
    OmegaConf.save({"format": CONFIG_FORMAT, **configs()[0].stored()}, tmp_path / "config.yaml")
    assert names(f"config={tmp_path}", "mixture=glob(*)") == ["mixture=default", "mixture=none"]


@pytest.mark.parametrize("release", ["0.1.0", "0.2.0"])
def test_an_old_config_keeps_its_values_and_its_judge_and_takes_the_defaults_of_newer_keys(tmp_path, release):
    with tarfile.open(Path(__file__).parents[2] / "fixtures" / f"release-{release}.tar.xz") as archive:
        archive.extract("production/config.yaml", tmp_path, filter="data")
    old = flatten(OmegaConf.to_object(OmegaConf.load(tmp_path / "production" / "config.yaml")))
    [config] = configs(f"config={tmp_path / 'production'}", "data.path=null")
    kept = {key: value for key, value in old.items() if key not in ("format", "data.path", *RETIRED)}
    assert "relabel.judge" not in old and "mixture.samples" in old
    assert flatten(config.stored()) == flatten(Config().stored()) | kept | {"relabel.judge": "model"}


@pytest.mark.parametrize(
    ("features", "expected"), [({"max_n": 2}, (4, 4, True)), ({"max_n": 2, "word_weight": 0}, (2, 0, False))]
)
def test_a_config_of_format_3_keeps_the_learner_and_the_features_that_it_used(tmp_path, features, expected):
    stored = Config().stored()
    stored["features"] |= features
    OmegaConf.save({"format": 3, **stored}, tmp_path / "config.yaml")
    [config] = configs(f"config={tmp_path}")
    assert (config.features.max_n, config.features.word_weight, config.mixture.lexicon) == expected


@pytest.mark.parametrize("arguments", [["--help"], ["seed=1", "-m", "relabel.top_k=50,-1"]])
@pytest.mark.slow
def test_help_and_mistakes_load_nothing_heavy_and_leave_nothing(command, tmp_path, arguments):
    done = command("run", *arguments, cwd=tmp_path, env={"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.split()[-1] for line in done.stderr.splitlines() if line.startswith("import time")}
    assert "hydra" in imported
    assert not imported & {"mlflow", "numba", "polars", "pandas", "matplotlib", "ray"}
    assert not list(tmp_path.iterdir())
    if arguments == ["--help"]:
        assert all(f"{key}=" in done.stdout for key in DEFAULTS)
    else:
        assert (done.returncode, done.stderr.count("error: relabel.top_k=-1")) == (1, 1)


def test_the_manual_lists_every_key_and_choice():
    project = Path(__file__).parents[3]
    manual = (project / "docs" / "sweeps.md").read_text()
    choices = {path.stem for path in project.glob("conf/*/*.yaml") if path.parent.name != "hydra"}
    assert [name for name in [*DEFAULTS, *choices] if f"`{name}`" not in manual] == []
