"""How well a ranking foretold a week. A user's pairs move together, so errors go by user."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata

from playgraph_dagster.graph.client import Row
from playgraph_dagster.insights.forecasts.history import Examples

FAR_OFF = 0.25
"""Of the true rate."""

_Numbers = NDArray[Any]


def score(week: Examples, chances: _Numbers) -> Row:
    # Equal chances stay in the order of the users' hashes, which no outcome bears on.
    tenths = np.array_split(np.argsort(-chances, kind="stable"), 10)
    return {
        "auc": _rounded(_auc(week, chances)[0]),
        "top_tenth_hit_rate": _rounded(week.happened[tenths[0]].mean()),
        "mean_chance": _rounded(chances.mean()),
        "calibration": [
            {
                "pairs": len(tenth),
                "mean_chance": _rounded(chances[tenth].mean()),
                "rate": _rounded(week.happened[tenth].mean()),
            }
            for tenth in tenths
        ],
    }


def ranks_better(week: Examples, these: _Numbers, those: _Numbers) -> bool:
    """By more than luck would give one time in twenty."""
    (auc, pulls), (other_auc, other_pulls) = _auc(week, these), _auc(week, those)
    return auc - other_auc > 1.645 * _standard_error(week, pulls - other_pulls)


def is_far_off(week: Examples, chances: _Numbers) -> bool:
    """By more than `FAR_OFF`, and by more than luck explains."""
    misses = chances - week.happened
    luck = 2 * _standard_error(week, (misses - misses.mean()) / len(misses))
    return bool(abs(misses.mean()) > max(FAR_OFF * week.happened.mean(), luck))


def _auc(week: Examples, chances: _Numbers) -> tuple[float, _Numbers]:
    """With each pair's pull on it, after DeLong."""
    hit, ranks = week.happened, rankdata(chances)
    above = (ranks[hit] - rankdata(chances[hit])) / (~hit).sum()
    below = 1 - (ranks[~hit] - rankdata(chances[~hit])) / hit.sum()
    auc, pulls = float(above.mean()), np.empty(len(chances))
    pulls[hit], pulls[~hit] = (above - auc) / len(above), (below - auc) / len(below)
    return auc, pulls


def _standard_error(week: Examples, pulls: _Numbers) -> float:
    # Among a handful of users, the sums alone would cancel and claim certainty.
    return float(max(np.linalg.norm(np.bincount(week.user, pulls)), np.linalg.norm(pulls)))


def _rounded(value: float) -> float:
    return round(float(value), 4)
