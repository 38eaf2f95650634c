"""Other people's ONNX classifiers, from a folder or from Hugging Face, with their labels mapped to ours."""

import json
import re
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from graphsvc.errors import InputError, import_extra
from graphsvc.text.language import codes
from graphsvc.text.loading import load_model
from graphsvc.text.model import POLARITY, Card
from graphsvc.text.networks import Encoder
from graphsvc.vocabulary import EMOTIONS

GRAPHS = ("model.onnx", "onnx/model.onnx", "model_quantized.onnx", "onnx/model_quantized.onnx")
MEANS = {
    "anger": "anger angry annoyance annoyed disapproval rage hate",
    "disgust": "disgust disgusted contempt",
    "fear": "fear fearful afraid scared nervousness anxiety worry",
    "joy": "joy happy happiness amusement excitement gratitude love optimism relief pride admiration",
    "sadness": "sadness sad disappointment grief remorse pessimism",
    "surprise": "surprise surprised",
}
VALENCES = {
    **dict.fromkeys(["negative", "neg", "very_negative", "strongly_negative", "1_star"], -1.0),
    **dict.fromkeys(["positive", "pos", "very_positive", "strongly_positive", "5_stars"], 1.0),
    **{"2_stars": -0.5, "4_stars": 0.5},
}


class Classifier(Encoder):
    """A model of polarity alone, in English, takes its emotions from the fast model."""

    def run(self, session: Any, ids: np.ndarray) -> np.ndarray:
        offered = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        labels = self.card.settings["labels"]
        try:
            feed = {put.name: offered[put.name] for put in session.get_inputs()}
            logits = session.run(None, feed)[0].astype(np.float64).reshape(len(labels))
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise InputError(
                f"{self.graph} is not a classifier of texts into {len(labels)} labels: {error}"
            ) from error
        exclusive = self.card.settings["exclusive"]
        chances = np.exp(logits - (np.logaddexp.reduce(logits) if exclusive else np.logaddexp(0, logits)))
        # Exclusive labels add up. Others overlap, so the likeliest stands for all.
        combine: Any = np.sum if exclusive else np.max
        emotions = combine(chances * [np.isin(labels, MEANS[e].split()) for e in EMOTIONS], axis=1)
        anger, disgust, fear, joy, sadness, _ = emotions
        valences = np.array([VALENCES.get(label, 0) for label in labels])
        polarity = chances @ valences if valences.any() else joy - combine([anger, disgust, fear, sadness])
        return np.append(emotions, np.clip(polarity, -1, 1))[None]

    def predict(self, texts: pl.Series, threads: int = 1) -> np.ndarray:
        scores = super().predict(texts, threads)
        if self.card.uses:
            scores[:, :POLARITY] = load_model("fast").predict(texts, threads)[:, :POLARITY]
        return scores


def load_classifier(name: str) -> Classifier:
    folder = Path(name).expanduser()
    if not folder.is_dir():
        folder = _download(name)
    graph = next((folder / graph for graph in GRAPHS if (folder / graph).is_file()), None)
    if not (graph and (folder / "config.json").is_file() and (folder / "tokenizer.json").is_file()):
        raise InputError(
            f"{name} holds no text model. It needs either the files that `graphsvc train` saves, or an ONNX "
            "classifier's model.onnx, config.json and tokenizer.json."
        )
    try:
        config = json.loads((folder / "config.json").read_text(encoding="utf-8"))
        named = config.get("id2label", {})
        labels = [re.sub(r"\W+", "_", named[str(i)].lower()) for i in range(len(named))]
    except (ValueError, KeyError, AttributeError) as error:
        raise InputError(f"{folder / 'config.json'} does not list the labels in id2label: {error}") from error
    has_emotions = any(label in names.split() for label in labels for names in MEANS.values())
    if not has_emotions and not VALENCES.keys() & set(labels):
        raise InputError(
            f"None of the labels of {name} ({', '.join(labels[:10]) or 'it has none'}) is an emotion or "
            "a polarity. In a copy of its folder, name them under id2label in config.json."
        )
    exclusive = config.get("problem_type") != "multi_label_classification"
    settings = {"labels": labels, "exclusive": exclusive}
    if has_emotions:
        card = Card("onnx", _languages(folder), dict.fromkeys(EMOTIONS, 0.35), settings=settings)
    else:
        fast = load_model("fast").card
        card = Card("onnx", fast.languages, fast.thresholds, [-0.9, -0.3, 0.3, 0.9], ["fast"], settings)
    return Classifier(card, graph, folder / "tokenizer.json")


def _languages(folder: Path) -> list[str]:
    """From the front matter of its model card. A model that names none is given every post."""
    readme = folder / "README.md"
    text = readme.read_text(encoding="utf-8", errors="replace") if readme.is_file() else ""
    front = re.match(r"---\n(.*?)\n---", text, re.DOTALL)
    if not front:
        return []
    yaml = import_extra("yaml", "hub")
    try:
        # BaseLoader gives only strings, so Norwegian's `no` does not become False.
        named = yaml.load(front[1], yaml.BaseLoader).get("language", [])
    except (yaml.YAMLError, AttributeError) as error:
        raise InputError(f"The front matter of {readme} cannot be read: {error}") from error
    listed = [named] if isinstance(named, str) else named
    return (
        [] if "multilingual" in listed else codes(pl.Series(listed, dtype=pl.String)).drop_nulls().to_list()
    )


def _download(name: str) -> Path:
    missing = f'There is no text model {name!r}. Give "default", "fast", a folder, or a Hugging Face name.'
    if not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name) or Path(name).parent.is_dir():
        raise InputError(missing)
    hub = import_extra("huggingface_hub", "hub")
    try:
        for graph in GRAPHS:
            wanted = ["config.json", "tokenizer.json", "README.md", graph, f"{graph}_data"]
            folder = Path(hub.snapshot_download(name, allow_patterns=wanted))
            if (folder / graph).is_file():
                break
    except Exception as error:  # its own errors, and those of its HTTP client
        raise InputError(f"{missing} Hugging Face says: {str(error).strip().splitlines()[0]}") from error
    return folder
