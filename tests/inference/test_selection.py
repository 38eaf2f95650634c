import numpy as np
import polars as pl
import pytest
from scipy import sparse
from sklearn.metrics import mutual_info_score

from graphsvc.inference import selection
from graphsvc.inference.selection import best, information_gain, most_informative, relieff
from graphsvc.text.terms import term_counts


def slow_relieff(present, values, k):
    rows = np.flatnonzero(values >= 0)
    weights = np.zeros(present.shape[1])
    for i in rows:
        others = sorted((j for j in rows if j != i), key=lambda j: (present[i] != present[j]).sum())
        for sign, same in (-1, True), (1, False):
            if nearest := [j for j in others if (values[j] == values[i]) == same][:k]:
                weights += sign * (present[nearest] != present[i]).mean(axis=0)
    return weights / len(rows)


@pytest.mark.parametrize("density", [0.02, 0.4])
def test_relieff_matches_a_loop(density, monkeypatch):
    monkeypatch.setattr(selection, "CELLS", 1000)
    random = np.random.default_rng(0)
    counts = random.poisson(density, (60, 40))
    known = random.integers(-1, 2, (60, 3))
    known[:, 2] = np.arange(60) == 7  # a class of one has no hits
    weights = relieff(sparse.csr_array(counts), known, neighbours=4)
    np.testing.assert_allclose(weights, [slow_relieff(counts > 0, v, 4) for v in known.T], atol=1e-12)


def test_relieff_sees_a_pair_of_terms_that_information_gain_cannot():
    present = np.random.default_rng(0).random((800, 20)) < 0.5
    label = (present[:, 3] ^ present[:, 11]).astype(int)
    words = sparse.csr_array(present)
    assert set(best(relieff(words, label[:, None], samples=200)[0], 2)) == {3, 11}
    assert information_gain(words, label).max() < 0.02


def test_a_label_that_never_varies_weighs_nothing():
    assert not relieff(sparse.csr_array(np.eye(5)), np.array([[1, -1]] * 5)).any()


def test_information_gain_is_the_mutual_information_among_labelled_rows():
    random = np.random.default_rng(0)
    counts, labels = random.poisson(0.5, (200, 12)), random.integers(-1, 4, 200)
    counts[:, 5] = labels == 2
    expected = [
        mutual_info_score(labels[labels >= 0], term[labels >= 0] > 0) / np.log(2) for term in counts.T
    ]
    np.testing.assert_allclose(information_gain(sparse.csr_array(counts), labels), expected, atol=1e-12)
    np.testing.assert_array_equal(
        most_informative(sparse.csr_array(counts), labels, 1).toarray(), counts[:, [5]]
    )


def test_term_counts_add_up_each_rows_texts():
    counts, vocabulary = term_counts(pl.Series(["Bad day", None, "bad bad"]), np.array([1, 0, 1]), 3)
    assert vocabulary == ["bad", "day"]
    assert counts.toarray().tolist() == [[0, 0], [3, 1], [0, 0]]
