"""Texts to emotion, polarity, intensity and topics."""

from graphsvc.text.loading import load_model
from graphsvc.text.model import TextModel
from graphsvc.text.scoring import classify, language_advice, score

__all__ = ["TextModel", "classify", "language_advice", "load_model", "score"]
