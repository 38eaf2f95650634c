"""Simulated networks in which the amount of contagion is known. The tests use them too."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from graphsvc.analysis.panel import Panel, ratio
from graphsvc.inference.network import ALWAYS, Ties
from graphsvc.vocabulary import EMOTIONS

K = len(EMOTIONS)
CIRCLE, COMMUNITY = 10, 100


@dataclass(frozen=True)
class World:
    """Each post shows each emotion with a probability that is the sum of the parts set here.

    `homophily`, `news`, `community`, `circle`, `pair` and `mood` are standard deviations.
    """

    users: int = 1500
    days: int = 50
    follows: int = 8
    in_circle: float = 0.5  # part of the ties within the circle; 10% go anywhere, the rest to the community
    to_hubs: float = 0  # part of the ties that go to one of five hubs instead
    base: float = 0.3
    silent: float = 0.3
    flipped: float = 0.1  # chance that a post's label is wrong
    confused: float = 0  # chance that an angry post is labelled with disgust too
    homophily: float = 0  # fixed levels, alike within circles and communities
    news: float = 0
    community: float = 0
    circle: float = 0
    pair: float = 0  # shocks that the two ends of a tie share with nobody else
    mood: float = 0
    persistence: float = 0.8  # of every shock and mood, from one day to the next
    mood_ties: bool = False  # ties are dated, and form between users whose moods agree that day
    own_past: float = 0.2
    effect: float | tuple[float, ...] = 0  # of the mean true share of the ties who posted the day before


def simulate(world: World, seed: int) -> tuple[Panel, Ties]:
    rng = np.random.default_rng(seed)
    users, days = world.users, world.days
    circle, community = np.arange(users) // CIRCLE, np.arange(users) // COMMUNITY
    source, target = _pairs(world, rng)

    def shocks(size, owner):
        """(days, users, K): a stationary AR(1) series for each owner."""
        if not size:
            return 0
        series = rng.standard_normal((days, owner.max() + 1, K), np.float32)
        for day in range(1, days):
            series[day] *= np.sqrt(1 - world.persistence**2)
            series[day] += world.persistence * series[day - 1]
        return size * series[:, owner]

    chance = np.full((days, users, K), world.base, np.float32)
    for owner in (np.arange(users), circle, community):
        chance += world.homophily / np.sqrt(3) * rng.standard_normal((users, K))[owner]
    mood = shocks(world.mood, np.arange(users))
    chance += mood + shocks(world.news, np.zeros(users, int))
    chance += shocks(world.community, community) + shocks(world.circle, circle)
    if world.pair:
        partner = rng.permutation(users)[: users // 2 * 2].reshape(-1, 2)
        owner = np.zeros(users, int)
        owner[partner] = np.arange(len(partner))[:, None]
        chance += shocks(world.pair, owner)
        source, target = np.r_[source, partner.ravel()], np.r_[target, partner[:, ::-1].ravel()]
    since = np.full(len(source), ALWAYS)
    if world.mood_ties:
        since = rng.integers(days, size=len(source))
        others = (target[:, None] + rng.integers(COMMUNITY, size=(len(source), 20))) % users
        gap = ((mood[since[:, None], others] - mood[since, source][:, None]) ** 2).sum(2)
        gap[others == source[:, None]] = np.inf
        target = others[np.arange(len(source)), gap.argmin(1)]
    _, kept = np.unique(source * users + target, return_index=True)
    source, target, since = source[kept], target[kept], since[kept]

    posts = (1 + rng.poisson(2, (days, users))) * (rng.random((days, users)) >= world.silent)
    shares = np.zeros((days, users, K), np.float32)
    recent = np.zeros((users, K))  # yesterday's true shares less the base; 0 for the silent
    for day in range(days):
        p = chance[day] + world.own_past * recent
        if np.any(world.effect):
            feed = sparse.csr_array((since < day, (source, target)), (users, users), dtype=float)
            p += np.asarray(world.effect) * ratio(feed @ recent, (feed @ (posts[day - 1] > 0))[:, None], 0)
        author = np.repeat(np.arange(users), posts[day])
        mean = sparse.csr_array(
            (1 / posts[day][author], (author, np.arange(len(author)))), (users, len(author))
        )
        labels = rng.random((len(author), K), np.float32) < p[author]
        recent = mean @ (labels - world.base)
        if world.confused:
            labels[:, 1] |= labels[:, 0] & (rng.random(len(author)) < world.confused)
        shares[day] = mean @ (labels ^ (rng.random(labels.shape, np.float32) < world.flipped))
    user, day = np.nonzero(posts.T)
    return Panel(users, user, day, posts[day, user], shares[day, user]), make_ties(source, target, since)


def make_ties(source, target, since=ALWAYS, kind=0) -> Ties:
    n = len(source)
    return Ties(
        np.asarray(source, np.int32),
        np.asarray(target, np.int32),
        np.full(n, kind, np.int8),
        np.ones(n, np.float32),
        np.full(n, since, np.int32),
    )


def _pairs(world: World, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    source = np.repeat(np.arange(world.users), world.follows)
    draw = rng.random(len(source))
    reach = np.select([draw < world.in_circle, draw < 0.9], [CIRCLE, COMMUNITY], world.users)
    target = (source // reach * reach + rng.integers(reach)) % world.users
    hubs = rng.choice(world.users, 5)
    target = np.where(rng.random(len(source)) < world.to_hubs, rng.choice(hubs, len(source)), target)
    return source[source != target], target[source != target]
