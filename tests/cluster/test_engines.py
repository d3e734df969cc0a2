"""Run the recipes of docs/engines.md. That of Ray Data needs a cluster, and is run by run.sh."""

import os
import shutil
import subprocess
import sys
from importlib.util import find_spec

import pytest
from recipes import check_output, recipe

# Spark listens on loopback alone, and datasets makes no requests.
OFFLINE = {
    "SPARK_LOCAL_IP": "127.0.0.1",
    "PYSPARK_SUBMIT_ARGS": "--master local[1] --conf spark.ui.enabled=false "
    "--conf spark.driver.host=127.0.0.1 --conf spark.driver.bindAddress=127.0.0.1 pyspark-shell",
    "PYSPARK_PYTHON": sys.executable,
    "HF_HUB_OFFLINE": "1",
    "HF_DATASETS_OFFLINE": "1",
}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("engine", "package"), [("DuckDB", "duckdb"), ("Spark", "pyspark"), ("Hugging Face datasets", "datasets")]
)
def test_a_recipe_gives_the_classifiers_own_answers(engine, package, model_folder, tmp_path):
    if not find_spec(package) or (engine == "Spark" and not shutil.which("java")):
        pytest.skip(f"{engine} is not installed")
    shutil.copytree(model_folder, tmp_path / "production")
    (tmp_path / "recipe.py").write_text(recipe(engine, tmp_path), "utf-8")
    environment = os.environ | OFFLINE | {"HF_HOME": str(tmp_path / "cache")}
    subprocess.run([sys.executable, "recipe.py"], cwd=tmp_path, env=environment, check=True)
    check_output(tmp_path, model_folder)
