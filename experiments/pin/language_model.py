"""The registered model's entry point. MLflow copies this file into the model, and runs it to load that."""

import pandas as pd
from mlflow.models import set_model
from mlflow.pyfunc import PythonModel, PythonModelContext

import tweetlang
from tweetlang.classifier import check_threshold
from tweetlang.languages import ALL


class LanguageModel(PythonModel):
    def load_context(self, context: PythonModelContext) -> None:
        self.classifier = tweetlang.load(context.artifacts["model"])

    def predict(
        self, context: PythonModelContext, model_input: pd.DataFrame, params: dict | None = None
    ) -> pd.DataFrame:
        if self.classifier.target == ALL:
            language, probability = self.classifier.classify(model_input["text"])
            return pd.DataFrame({"language": language, "probability": probability})
        threshold = check_threshold((params or {}).get("threshold", self.classifier.threshold))
        probability = self.classifier.probability(model_input["text"])
        return pd.DataFrame({"is_target": probability >= threshold, "probability": probability})


set_model(LanguageModel())
