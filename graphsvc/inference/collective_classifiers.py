"""The relational classifiers of Macskassy and Provost (2007), and Ileri and Karagoz's two (2016).

Each is a message, which a node's belief becomes, and a rule that turns the weighted sum of a node's
neighbours' messages into its class probabilities. Arrays are (classes, nodes).
"""

from typing import Any, Self

import numpy as np

from graphsvc.inference.collective_kernels import Floats
from graphsvc.inference.collective_problem import Examples

EPSILON = 1e-6
TINY = 1e-30
PRIOR_SHARE = 0.15
IMAGINED_LINKS = 50  # per class
SIMILARITY_SMOOTHING = 50  # nodes' worth of the pooled histogram that each class's histogram starts from


def normalise(scores: Floats, otherwise: Floats | float = 0) -> Floats:
    """Scale columns to sum to one. Columns of zeros become `otherwise`."""
    sums = scores.sum(axis=0)
    shares = scores / np.maximum(sums, TINY)
    return shares if sums.min(initial=1) > TINY else np.where(sums > TINY, shares, otherwise)


def softmax(logs: Floats) -> Floats:
    # The floor keeps denormal numbers, which are slow, out of later products.
    return normalise(np.exp(np.maximum(logs - logs.max(axis=0), -60)))


def imagined_links(examples: Examples) -> Floats:
    """Link counts [neighbour's class, own class] that every fitted model starts from.

    With few labels, few links join two labelled nodes: too few to fit every pair of classes, but enough
    to measure one number, how much more often than chance a link stays inside its class.
    """
    chance = examples.frequency @ examples.frequency.T
    shares = normalise(examples.neighbours)
    # One more node, halfway between chance and full agreement, stands in where nothing is observed.
    alike = ((shares * examples.truth).sum() + (1 + chance.trace()) / 2) / (shares.sum() + 1)
    same = np.eye(examples.classes, dtype=bool)
    assortativity = (alike - chance.trace()) / (1 - chance.trace())
    if assortativity >= 0:
        joint = assortativity * same * examples.frequency + (1 - assortativity) * chance
    else:
        joint = chance * np.where(same, alike / chance.trace(), (1 - alike) / (1 - chance.trace()))
    return (IMAGINED_LINKS * examples.classes * joint).astype(np.float32)


class WeightedVote:
    """wvrn: the weighted mean of the neighbours' beliefs."""

    def __init__(self, examples: Examples) -> None:
        self.frequency = examples.frequency

    @classmethod
    def restore(cls, fitted: dict[str, Any]) -> Self:
        """From the `vars` of a fitted classifier, which are all arrays."""
        model = cls.__new__(cls)
        vars(model).update(fitted)
        return model

    def evidence(self, observed: Floats) -> Floats | None:
        """What a node's own observations add to the sum of its neighbours' messages."""
        return None

    def message(self, beliefs: Floats) -> Floats:
        return beliefs

    def labelled_message(self, truth: Floats) -> Floats:
        return self.message(truth)

    def predict(self, totals: Floats) -> Floats:
        """Class probabilities from the neighbours alone."""
        return normalise(totals, self.frequency)

    def join(self, relational: Floats, priors: Floats) -> Floats:
        """Bring in the local prior: classifiers that average their neighbours average it too."""
        return (1 - PRIOR_SHARE) * relational + PRIOR_SHARE * priors


class ClassDistribution(WeightedVote):
    """cdrn-norm-cos: the cosine between a node's neighbourhood and each class's mean neighbourhood."""

    def __init__(self, examples: Examples) -> None:
        super().__init__(examples)
        means = normalise(examples.neighbours) @ examples.truth.T + imagined_links(examples)
        self.references = (means / np.linalg.norm(means, axis=0)).T

    def predict(self, totals: Floats) -> Floats:
        return normalise(self.references @ totals, self.frequency)


class _Multiplying(WeightedVote):
    def join(self, relational: Floats, priors: Floats) -> Floats:
        """Bayes' rule, counting the class frequency once."""
        return normalise((relational + EPSILON) * priors / self.frequency)


class ProbabilisticNeighbour(_Multiplying):
    """prn: the product of the neighbours' probabilities of being in that class and no other."""

    def message(self, beliefs: Floats) -> Floats:
        return np.log(np.maximum(beliefs, EPSILON) / np.maximum(1 - beliefs, EPSILON))

    def labelled_message(self, truth: Floats) -> Floats:
        return np.log(np.maximum(truth, EPSILON))

    def predict(self, totals: Floats) -> Floats:
        return softmax(totals)


class NetworkBayes(_Multiplying):
    """no-bayes: naive Bayes over the neighbours' classes."""

    def __init__(self, examples: Examples) -> None:
        super().__init__(examples)
        counts = examples.neighbours @ examples.truth.T + imagined_links(examples)
        likelihood = normalise(counts)  # P(neighbour's class | own class)
        # A belief already holds the class frequency. Dividing it out lets a neighbour about which
        # nothing is known say nothing, where it would otherwise vote for the largest class.
        self.ratios = np.maximum(likelihood / (likelihood @ self.frequency), TINY).T
        prior = (examples.truth.sum(axis=1, keepdims=True) + 1) / (examples.truth.shape[1] + examples.classes)
        self.log_prior = np.log(prior)

    def message(self, beliefs: Floats) -> Floats:
        return np.log(self.ratios @ beliefs)

    def predict(self, totals: Floats) -> Floats:
        return softmax(totals + self.log_prior)


class SimilarityBayes(NetworkBayes):
    """no-bayes-vecsim and no-bayes-avgsim: no-bayes times P(similarity | class)."""

    def __init__(self, examples: Examples) -> None:
        super().__init__(examples)
        counts = normalise(examples.observed) @ examples.truth.T  # a node counts once, however many its links
        pooled = normalise(counts.sum(axis=1, keepdims=True) + 1)
        likelihood = normalise(counts + SIMILARITY_SMOOTHING * pooled)
        self.bin_weights = np.log(likelihood / pooled).T

    def evidence(self, observed: Floats) -> Floats:
        return self.bin_weights @ observed


class LinkRegression(_Multiplying):
    """nolb-lr-distrib: logistic regression on the shares of the classes among the neighbours."""

    def __init__(self, examples: Examples) -> None:
        from sklearn.linear_model import LogisticRegression

        super().__init__(examples)
        linked = examples.neighbours.any(axis=0)
        neighbour, own = np.indices((examples.classes, examples.classes)).reshape(2, -1)
        model = LogisticRegression(alpha=0.1, max_iter=500).fit(
            np.vstack([normalise(examples.neighbours[:, linked]).T, np.eye(examples.classes)[neighbour]]),
            np.concatenate([examples.truth.argmax(axis=0)[linked], own]),
            sample_weight=np.concatenate([np.ones(linked.sum()), imagined_links(examples).ravel()]),
        )
        fitted = np.column_stack([model.intercept_, model.coef_])
        if examples.classes == 2:
            fitted = np.vstack([np.zeros_like(fitted), fitted])
        self.intercepts, self.coefficients = np.hsplit(fitted.astype(np.float32), [1])

    def message(self, beliefs: Floats) -> Floats:
        # The model was fitted on labelled neighbours. An estimated one counts only for what it adds to
        # the class frequency, or the largest class would flood every region that is far from a label.
        return np.maximum(beliefs - self.frequency, 0) / (1 - self.frequency)

    def predict(self, totals: Floats) -> Floats:
        return softmax(self.coefficients @ normalise(totals, self.frequency) + self.intercepts)


BY_NAME: dict[str, type[WeightedVote]] = {
    "wvrn": WeightedVote,
    "prn": ProbabilisticNeighbour,
    "cdrn-norm-cos": ClassDistribution,
    "no-bayes": NetworkBayes,
    "nolb-lr-distrib": LinkRegression,
    "no-bayes-vecsim": SimilarityBayes,
    "no-bayes-avgsim": SimilarityBayes,
}
