"""Made-up campaigns, judged by the product's intervals."""

import numpy as np

from playgraph_dagster.insights.campaigns import intervals
from playgraph_dagster.insights.campaigns.intervals import Group


def share(rate):
    return lambda dice, size: dice.random(size) < rate


def heavy_tail(rate, sigma):
    """Most earn nothing, and a few earn most of the points."""
    return lambda dice, size: (dice.random(size) < rate) * np.ceil(dice.lognormal(4, sigma, size))


def visits(dice, size):
    return dice.negative_binomial(0.3, 0.2, size)


OUTCOMES = {
    **{f"a share of {rate:.1%}": share(rate) for rate in (0.001, 0.005, 0.02, 0.05, 0.2, 0.5)},
    "visits": visits,
    "points": heavy_tail(0.3, 1),
    "points with a heavy tail": heavy_tail(0.3, 3),
    "rare points with a heavy tail": heavy_tail(0.02, 2.5),
}


def interval(treated, held_out):
    groups = (
        Group(len(values), values.mean(), values.var(ddof=1)) for values in (treated, held_out)
    )
    return (intervals.of_shares if treated.dtype == bool else intervals.of_means)(*groups)


def holds_zero(outcome, treated, held_out, trials, seed=0):
    """How often the interval does, where the campaign does nothing."""
    dice = np.random.default_rng(seed)
    found = (interval(outcome(dice, treated), outcome(dice, held_out)) for _ in range(trials))
    return np.mean([low <= 0 <= high for low, high in found])


def finds(usual, rise, users, holdout, trials, seed=0):
    """How often a rise in a share shows, where each user is held out with that chance."""
    dice = np.random.default_rng(seed)
    found = (
        interval(share(usual + rise)(dice, users - held_out), share(usual)(dice, held_out))
        for held_out in dice.binomial(users, holdout, trials)
    )
    return np.mean([low > 0 for low, _ in found])
