"""Arithmetic on probabilities and odds that the factor graph's parts share."""

import numpy as np

from graphsvc.inference.network import Array


def logit(probability: Array) -> Array:
    with np.errstate(divide="ignore"):
        return np.log(probability / (1 - probability))


def sigmoid(log_odds: Array) -> Array:
    with np.errstate(over="ignore"):
        return 1 / (1 + np.exp(-log_odds))


def message(receiver: Array, sender: Array, weight: Array) -> Array:
    """The message, as odds, across a factor of weight exp(coupling) whose ends have these marginals.

    At a fixed point of belief propagation the two marginals determine it, as the root of a quadratic.
    """
    linear = receiver + sender - 1 + weight * weight * (receiver - sender)
    yes, no = 2 * weight * receiver, 2 * weight * (1 - receiver)
    root = np.abs(linear) + np.sqrt(linear * linear + yes * no)
    return np.where(linear > 0, yes, root) / np.where(linear > 0, root, no)


def influence(marginals: Array, centre: Array, receiver: Array, sender: Array, coupling: Array) -> Array:
    """The log-odds that each sender row adds to its receiver row, across factors centred on `centre`."""
    weight = np.exp(coupling)
    sent = message(marginals[receiver], marginals[sender], weight)
    return np.log(sent / message(centre[receiver], centre[sender], weight))


def add_up(index: Array, values: Array, size: int) -> Array:
    """Row i of the result is the sum of the rows of `values` whose index is i."""
    return np.stack([np.bincount(index, column, size) for column in values.T], axis=1, dtype=float)
