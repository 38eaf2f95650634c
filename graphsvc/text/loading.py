"""From a name to a model."""

import importlib
import os
from functools import cache
from pathlib import Path
from zipfile import BadZipFile

from graphsvc.errors import InputError
from graphsvc.text.model import CARD, Card, TextModel

WEIGHTS_FOLDER = Path(__file__).parent / "weights"
SHIPPED = ("default", "fast")
# Kind -> its class under graphsvc.text, imported when first needed.
TRAINABLE = {
    "linear": "linear:Linear",
    "fed": "fed:Fed",
    "ensemble": "ensemble:Ensemble",
    "emotion-topic": "emotion_topic:EmotionTopic",
    "emotion-term": "emotion_topic:EmotionTerm",
}
KINDS = {"encoder": "networks:Encoder", "convolution": "networks:Convolution", **TRAINABLE}


def model_class(kind: str) -> type[TextModel]:
    if kind not in KINDS:
        raise InputError(f"There is no model of kind {kind!r}. The kinds are {', '.join(TRAINABLE)}.")
    module, name = KINDS[kind].split(":")
    found: type[TextModel] = getattr(importlib.import_module(f"graphsvc.text.{module}"), name)
    return found


def load_model(name: str | os.PathLike[str] = "default") -> TextModel:
    """`name` is "default", "fast", a folder, or the Hugging Face name of an ONNX classifier."""
    if name in SHIPPED:
        return _shipped(name)
    folder = Path(name).expanduser()
    if (folder / CARD).is_file():
        return _saved(folder)
    from graphsvc.text.hub import load_classifier

    return load_classifier(os.fspath(name))


@cache
def _shipped(name: str) -> TextModel:
    return _saved(WEIGHTS_FOLDER / name)


def _saved(folder: Path) -> TextModel:
    try:
        card = Card.read(folder)
        if not set(card.uses) <= set(SHIPPED):
            raise ValueError("it can build only on a shipped model")
        return model_class(card.kind).load(folder, card)
    except InputError:
        raise
    except (OSError, ValueError, KeyError, TypeError, EOFError, BadZipFile) as error:
        raise InputError(f"The model in {folder} is damaged ({error}). Train or copy it again.") from error
