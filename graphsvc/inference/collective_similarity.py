"""What the similarity classifiers observe: how alike a node's words are to its neighbours'."""

import numpy as np
from scipy import sparse

from graphsvc.inference.collective_kernels import Floats, link_products
from graphsvc.inference.collective_problem import narrow, one_hot, unit_rows

PER_LINK = "no-bayes-vecsim"  # the other observes each node's mean, once
BINS = 8
CUT_SAMPLE = 100_000  # similarities that the bins are chosen from
ROUNDING = 1e-6  # equal cosines can differ by this much


def link_cosines(links: sparse.csr_array, features: sparse.csr_array) -> Floats:
    """The cosine similarity of the two ends of every link; zero where one has no features."""
    unit = narrow(unit_rows(features))
    cosines = np.empty(links.nnz, np.float32)
    scratch = np.zeros(unit.shape[1], np.float32)
    link_products(links.indptr, links.indices, unit.indptr, unit.indices, unit.data, scratch, cosines)
    return cosines


def similarities(classifier: str, links: sparse.csr_array, cosines: Floats) -> Floats:
    """A value for each link, or for each node."""
    if classifier == PER_LINK:
        return cosines
    weighted = sparse.csr_array((links.data * cosines, links.indices, links.indptr), links.shape)
    degree = links.sum(axis=1)
    return weighted.sum(axis=1) / np.where(degree > 0, degree, 1)


def bin_cuts(values: Floats) -> Floats:
    """Bin 0 holds pairs with nothing in common. The others hold about equal shares of the rest."""
    sample = values[:: len(values) // CUT_SAMPLE + 1]
    positive = sample[sample > 0]
    return np.quantile(positive if len(positive) else 1, np.linspace(0, 1, BINS)[1:-1]) + ROUNDING


def histograms(classifier: str, links: sparse.csr_array, values: Floats, cuts: Floats) -> Floats:
    """(bins, nodes): the weight of each node's `similarities` that falls in each bin."""
    bins = (values > 0).astype(np.int32)
    for cut in cuts:
        bins += values > cut
    if classifier == PER_LINK:
        return sparse.csr_array((links.data, bins, links.indptr), (links.shape[0], BINS)).T.toarray("C")
    return one_hot(np.where(np.diff(links.indptr) > 0, bins, -1), BINS)
