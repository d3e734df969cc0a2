"""Serve a tweetlang classifier as an MLflow pyfunc model.

This is a "model from code": MLflow copies this file into each registered model, and runs it on loading. It
must therefore not import the rest of `experiments`. The model's artifacts hold the classifier's file, and a
copy of the library for machines on which tweetlang is not installed.
"""

import sys

import pandas as pd
from mlflow.exceptions import MlflowException
from mlflow.models import set_model
from mlflow.pyfunc import PythonModel, PythonModelContext

# Accents, another script, an entity and a link, so that Numba compiles all the code that reads text.
_WARM_UP = "Qué man\u0303ana tan bonita &amp; 良い天気, gοod morning @ana https://example.org"


class LanguageModel(PythonModel):
    """Answers whether each text is in one language, or else which language it is in."""

    def load_context(self, context: PythonModelContext) -> None:
        """Load the model and compile its Numba code, so that a server is ready once it answers /ping."""
        try:
            import tweetlang
        except ImportError:
            # The model's own copy of the library can only classify, so it must never hide an installed one.
            sys.path.insert(0, context.artifacts["library"])
            import tweetlang

        self.classifier = tweetlang.load(context.artifacts["model"])
        for size in (1, 5000):  # Small and large batches take different kernels.
            for language in ("", self.classifier.languages[0]):
                self.predict(context, pd.DataFrame({"text": [_WARM_UP] * size}), {"language": language})

    def predict(
        self, context: PythonModelContext, model_input: pd.DataFrame, params: dict | None = None
    ) -> pd.DataFrame:
        """Classify the column `text`.

        `params` may give a `language` and a `threshold`. An empty language or a threshold of 0 counts as not
        given, so the model's own setting applies.

        If a language is asked for, or the model knows only one, the columns are `is_target` and
        `probability`. Otherwise they are `language` and `probability`, where `und` means that no language is
        likely enough.
        """
        from tweetlang.classifier import check_threshold
        from tweetlang.runtime.errors import TweetlangError

        classifier, texts = self.classifier, model_input["text"].tolist()
        language, threshold = ((params or {}).get(key) or None for key in ("language", "threshold"))
        try:
            if language or classifier.target != "all":
                probability = classifier.probability(texts, language=language)
                is_target = probability >= check_threshold(threshold or classifier.threshold_for(language))
                return pd.DataFrame({"is_target": is_target, "probability": probability})
            codes, probability = classifier.classify(texts, threshold)
        except TweetlangError as error:
            raise MlflowException.invalid_parameter_value(str(error)) from None
        if threshold is None:
            # Answer "und" where the probability is below a threshold that the user stored in the model. A
            # model has `thresholds` for single languages, and a general `threshold` for the rest. If that is
            # 0.5, it is taken to be the default and not the user's choice, so it does not apply.
            general = 0 if classifier.threshold == 0.5 else classifier.threshold
            codes[probability < [classifier.thresholds.get(code, general) for code in codes]] = "und"
        return pd.DataFrame({"language": codes, "probability": probability})


set_model(LanguageModel())
