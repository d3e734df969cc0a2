from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """The folder of real posts and gold labels, which is not part of the project."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("no real data in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def model_folder(tmp_path_factory):
    """A folder with an English classifier that was trained on the demo corpus."""
    from tweetlang.demo import demo_posts
    from tweetlang.evaluation.truth import prepare
    from tweetlang.method.pipeline import learn
    from tweetlang.method.results import Evaluation
    from tweetlang.settings import MixtureSettings, RelabelSettings, Settings, TrainSettings

    quick = Settings(
        mixture=MixtureSettings(vocabulary=60_000, every_language=False),
        relabel=RelabelSettings(rounds=0),
        train=TrainSettings(shuffles=1),
    )
    steps = learn(prepare(demo_posts(2000), "en").posts, quick)
    folder = tmp_path_factory.mktemp("model")
    [step for step in steps if isinstance(step, Evaluation)][-1].fit.classifier.save(folder / "model.npz")
    return folder
