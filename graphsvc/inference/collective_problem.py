"""A partly labelled graph, checked and in the form that the classifiers read."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from graphsvc.errors import InputError
from graphsvc.inference.collective_kernels import (
    Floats,
    Indexes,
    gather,
    message_table,
    scatter,
)

HEAVIEST_LINK = 1e20  # float32 sums of logarithms stay finite below this


@dataclass(frozen=True)
class Examples:
    """The m labelled nodes that a classifier is fitted on. Every class must have one."""

    truth: Floats  # (classes, m), one-hot
    neighbours: Floats  # (classes, m), the weight that links each to the labelled nodes of each class
    observed: Floats  # (bins, m), as in Problem

    @property
    def classes(self) -> int:
        return len(self.truth)

    @cached_property
    def frequency(self) -> Floats:
        return self.truth.mean(axis=1, keepdims=True)


@dataclass(frozen=True)
class Problem:
    links: sparse.csr_array  # symmetric float32 weights, without self-loops
    labels: Indexes  # (n,), -1 where unknown
    classes: int
    priors: Floats | None = None  # (classes, n), each node's local prior
    similarity: Floats | None = None  # the cosine across each link, in the order of links.data
    observed: Floats | None = None  # (bins, n), each node's histogram of similarities

    @cached_property
    def labelled(self) -> Indexes:
        return np.flatnonzero(self.labels >= 0)

    @cached_property
    def unlabelled(self) -> Indexes:
        return np.flatnonzero(self.labels < 0)

    @cached_property
    def truth(self) -> Floats:
        """(classes, labelled), one-hot."""
        return one_hot(self.labels[self.labelled], self.classes)

    @cached_property
    def frequency(self) -> Floats:
        """(classes, 1), among the labelled nodes."""
        return self.truth.mean(axis=1, keepdims=True)

    def examples(self, rows: Indexes) -> Examples:
        """Of these labelled rows."""
        neighbours = self.totals(self.links_of(rows), self.messages(self.truth))
        return Examples(one_hot(self.labels[rows], self.classes), neighbours, self.observations(rows))

    def observations(self, rows: Indexes) -> Floats:
        return np.empty((0, len(rows)), np.float32) if self.observed is None else self.observed.take(rows, 1)

    def folds(self, count: int, enough: int, seed: int) -> list[Indexes]:
        """Disjoint sets of labelled nodes to hold out, until they hold `enough`. One of each class stays."""
        order = np.random.default_rng(seed).permutation(self.labelled)
        order = np.delete(order, np.unique(self.labels[order], return_index=True)[1])
        parts = [part for part in np.array_split(order, count) if len(part)]
        return parts[: -(-enough // len(parts[0]))] if parts else []

    def without(self, held: Indexes) -> Problem:
        labels = self.labels.copy()
        labels[held] = -1
        return replace(self, labels=labels)

    def prior(self, rows: Indexes) -> Floats:
        """(classes, rows): the local prior, or else the class frequency."""
        return self.frequency.repeat(len(rows), 1) if self.priors is None else self.priors.take(rows, 1)

    def messages(self, of_labelled: Floats) -> Floats:
        """A table of messages in which the unlabelled nodes are silent."""
        table = message_table(len(self.labels), self.classes)
        scatter(np.ascontiguousarray(of_labelled), self.labelled, table)
        return table

    def links_of(self, rows: Indexes) -> sparse.csr_array:
        return narrow(self.links[rows])

    def totals(self, links: sparse.csr_array, messages: Floats) -> Floats:
        """(classes, rows): the weighted sum of the neighbours' messages, for some rows of the links."""
        totals = np.zeros((self.classes, links.shape[0]), np.float32)
        gather(links.indptr, links.indices, links.data, messages, totals)
        return totals


def one_hot(labels: Indexes, classes: int) -> Floats:
    """(classes, n); all zeros for a negative label."""
    return (labels == np.arange(classes)[:, None]).astype(np.float32)


def as_matrix(values: Any, name: str) -> sparse.csr_array:
    """A float32 copy of a sparse or dense matrix of finite numbers."""
    try:
        matrix = sparse.csr_array(values, dtype=np.float32, copy=True)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be a matrix of numbers: {error}") from error
    if matrix.ndim != 2 or not np.isfinite(matrix.data).all():
        raise InputError(f"{name} must be a two-dimensional matrix of finite numbers.")
    matrix.sum_duplicates()
    return matrix


def as_links(adjacency: Any, nodes: int, type_weights: Mapping[str, float] | None = None) -> sparse.csr_array:
    """One undirected matrix from a matrix, or from a mapping of edge types to matrices."""
    typed = adjacency if isinstance(adjacency, Mapping) else {"": adjacency}
    type_weights = type_weights or {}
    if strangers := sorted(set(type_weights) - set(typed)):
        raise InputError(f"type_weights names edge types that the graph lacks: {', '.join(strangers)}.")
    parts = []
    for name, values in typed.items():
        part = as_matrix(values, "adjacency")
        if part.shape != (nodes, nodes):
            raise InputError(
                f"adjacency is {part.shape[0]} by {part.shape[1]}, but there are {nodes} labels."
            )
        part.data *= type_weights.get(name, 1)
        if not ((part.data >= 0) & (part.data <= HEAVIEST_LINK)).all():
            raise InputError(f"Edge and type weights must lie between 0 and {HEAVIEST_LINK:g}.")
        # Two products tell whether a matrix is symmetric far sooner than transposing it does.
        probe = np.random.default_rng(0).random(nodes, np.float32)
        parts.append(part if np.array_equal(part @ probe, probe @ part) else part.maximum(part.T))
    links = sum(parts[1:], parts[0]) if parts else sparse.csr_array((nodes, nodes), dtype=np.float32)
    if (loops := links.diagonal()).any():
        links = links - sparse.diags_array(loops)
    links.eliminate_zeros()
    return narrow(links)


def only_rows(links: sparse.csr_array, mask: Indexes) -> sparse.csr_array:
    """The same shape, with the rows outside a mask emptied."""
    if mask.all():
        return links
    kept, starts = links[mask], np.append(0, (np.diff(links.indptr) * mask).cumsum())
    return narrow(sparse.csr_array((kept.data, kept.indices, starts), links.shape))


def unit_rows(features: sparse.csr_array) -> sparse.csr_array:
    lengths = np.sqrt(features.power(2).sum(axis=1))
    unit = features.astype(np.float32)
    unit.data /= np.repeat(np.where(lengths > 0, lengths, 1), np.diff(unit.indptr))
    return unit


def narrow(matrix: sparse.csr_array) -> sparse.csr_array:
    """32-bit indexes halve the memory traffic, and one index type means one compilation."""
    matrix.indices, matrix.indptr = sparse.safely_cast_index_arrays(matrix, np.int32)
    return matrix
