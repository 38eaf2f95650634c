"""Compares methods of inferring states on labels that none of them saw."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from graphsvc.analysis import baselines
from graphsvc.analysis.baselines import Prediction
from graphsvc.analysis.evaluation_data import LabelledNetwork, Split, chosen_terms, prepare, splits, tf_idf
from graphsvc.analysis.evaluation_plan import BASELINES, TEXT_ALONE, Plan
from graphsvc.analysis.metrics import METRICS, bounds, closest_sets, resampled
from graphsvc.analysis.panel import Array
from graphsvc.errors import InputError
from graphsvc.inference import infer_states
from graphsvc.inference.methods import FACTOR_GRAPH, FACTORS
from graphsvc.inference.model import Model
from graphsvc.inference.odds import logit
from graphsvc.progress import Progress, silent

MOST_TRAINING = 20_000  # states that a baseline is fitted on
SETTING = pl.Schema(
    {"train_share": pl.Float64, "features": pl.Int64, "method": pl.String, "without": pl.String}
)

Variant = tuple[str, str | None]  # a method, and the factor that it goes without


@dataclass(frozen=True)
class Evaluation:
    """Both tables have a row per setting and method, and each metric with its `_low` and `_high` bound."""

    labels: tuple[str, ...]
    states: int  # with a label on every post
    split: str
    reference: str
    scores: pl.DataFrame
    differences: pl.DataFrame  # each other row minus the reference method's, on the same states


def evaluate(data: LabelledNetwork, plan: Plan, progress: Progress = silent) -> Evaluation:
    if plan.features and data.post_scores is not None:
        raise InputError("A ready text model has its own features. Leave out --text-model or --features.")
    reference = FACTOR_GRAPH if FACTOR_GRAPH in plan.methods else plan.methods[0]
    counts: list[int | None] = [*dict.fromkeys(plan.features)] or [None]
    scores, differences = [], []
    for share, features in product(dict.fromkeys(plan.train_shares), counts):
        parts = splits(data, plan.split, share, plan.folds, plan.seed)
        predictions = predict(data, parts, plan, features, progress)
        truth = data.network.known[np.concatenate([split.test for split in parts])]
        samples = {variant: resampled(truth, *prediction) for variant, prediction in predictions.items()}
        used = round(np.mean([len(split.train) for split in parts]) / len(data.labelled), 3)
        for variant, sample in samples.items():
            setting = dict(zip(SETTING, (used, features, *variant), strict=True)) | {"tested": len(truth)}
            scores.append(setting | _columns(sample))
            if variant != (reference, None):
                differences.append(setting | _columns(sample - samples[reference, None]))
    schema = pl.DataFrame(scores, schema_overrides=SETTING).schema
    tables = (pl.DataFrame(rows, schema).fill_nan(None) for rows in (scores, differences))
    return Evaluation(data.labels, len(data.labelled), plan.split, reference, *tables)


def predict(
    data: LabelledNetwork,
    parts: list[Split],
    plan: Plan,
    features: int | None = None,
    progress: Progress = silent,
) -> dict[Variant, Prediction]:
    """Each method's probabilities and label sets for the test states of all the splits, end to end."""
    trained = all(len(split.train) > 1 for split in parts)
    variants: list[Variant] = [
        (m, None) for m in dict.fromkeys(plan.methods) if trained or m not in BASELINES
    ]
    if not variants:
        raise InputError("The baselines need labelled states to learn from. Raise --train-share.")
    if plan.ablation and FACTOR_GRAPH in plan.methods:
        variants += [(FACTOR_GRAPH, factor) for factor in FACTORS]
    found: dict[Variant, list[Prediction]] = {variant: [] for variant in variants}
    for done, split in enumerate(parts):
        trial = _Trial(data, split, plan, features)
        for step, variant in enumerate(variants):
            progress("Evaluating", done * len(variants) + step, len(parts) * len(variants))
            marginals, likeliest = trial.predict(*variant)
            found[variant].append(
                (marginals, closest_sets(marginals) if plan.sets == "closest" else likeliest)
            )
    return {
        v: (np.vstack([p for p, _ in rows]), np.vstack([s for _, s in rows])) for v, rows in found.items()
    }


def _columns(sample: Array) -> dict[str, float]:
    rows = zip(METRICS, sample[0], *bounds(sample), strict=True)
    return {
        name + end: value
        for name, *values in rows
        for end, value in zip(("", "_low", "_high"), values, strict=True)
    }


class _Trial:
    """One split, with the inputs that its methods share."""

    def __init__(self, data: LabelledNetwork, split: Split, plan: Plan, features: int | None) -> None:
        self.data, self.split, self.plan, self.features = data, split, plan, features
        self.network = prepare(data, split, plan.hide_text, features, plan.seed)

    def predict(self, method: str, without: str | None) -> Prediction:
        test = self.split.test
        if method in BASELINES:
            train = np.random.default_rng(self.plan.seed).permutation(self.split.train)[:MOST_TRAINING]
            inputs = self.baseline_inputs
            return baselines.BY_NAME[method](
                inputs[train], self.network.known[train], inputs[test], self.plan.seed
            )
        if method == FACTOR_GRAPH:
            estimate = infer_states(self.network, factors=[factor for factor in FACTORS if factor != without])
            marginals = estimate.marginals[test]
            return marginals, Model.from_parameters(estimate.parameters).most_probable(marginals)
        if method == TEXT_ALONE:
            marginals = self.text[test]
        else:
            estimate = infer_states(self.network, method, self.plan.inference, words=self.words)
            marginals = estimate.marginals[test]
        return marginals, marginals > 0.5

    @cached_property
    def text(self) -> Array:
        """The text's probabilities, and the labels' usual rates where there is no text."""
        text = self.network.text
        seen = self.network.known[self.split.train] if len(self.split.train) else text[~np.isnan(text[:, 0])]
        return np.where(np.isnan(text), (seen.sum(axis=0) + 0.5) / (len(seen) + 1), text)

    @cached_property
    def words(self) -> sparse.csr_array:
        written = sparse.diags_array((self.network.posts > 0).astype(np.float32))
        return (written @ self.data.words).tocsr()

    @cached_property
    def baseline_inputs(self) -> Any:
        """What the factor graph knows of each state by itself, or the state's own words."""
        train, log_posts = self.split.train, np.log(np.maximum(self.network.posts, 1))
        if self.plan.baseline_input == "words":
            words = tf_idf(
                self.words[:, chosen_terms(self.data, train, self.features, self.plan.seed)], train
            )
            return words if words.shape[1] else np.zeros((words.shape[0], 1))
        scores = np.column_stack([logit(self.text), log_posts])
        return (scores - scores[train].mean(axis=0)) / np.maximum(scores[train].std(axis=0), 1e-3)
