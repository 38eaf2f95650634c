"""The local model: a node's class from its own features."""

from typing import Any

import numpy as np
from scipy import sparse

from graphsvc.inference.collective_kernels import Floats
from graphsvc.inference.collective_problem import Problem, unit_rows


def scaled(features: sparse.csr_array) -> Any:
    """Rows of about unit length: TF-IDF for term counts, standard scores for dense measurements."""
    rows, columns = features.shape
    if features.nnz > rows * columns / 2:
        dense = features.toarray()
        spread = dense.std(axis=0)
        return (dense - dense.mean(axis=0)) / np.where(spread > 0, spread, 1) / columns**0.5
    weighted = features.copy()
    rarity = np.log((1 + rows) / (1 + np.bincount(features.indices, minlength=columns))) + 1
    weighted.data *= rarity[features.indices]
    return unit_rows(weighted)


def local_probabilities(problem: Problem, features: Any) -> Floats:
    """(classes, n): logistic regression on `scaled` features, fitted on the labelled nodes."""
    from sklearn.linear_model import LogisticRegression

    model = LogisticRegression(alpha=0.1, max_iter=500)
    model.fit(features[problem.labelled], problem.labels[problem.labelled])
    return np.ascontiguousarray(model.predict_proba(features).T, np.float32)
