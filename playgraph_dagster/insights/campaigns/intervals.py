"""95% intervals for the difference between two groups, which hold for small and skewed ones too."""

from bisect import bisect_left
from math import hypot, sqrt
from typing import NamedTuple

from scipy import stats

_POWER = 0.8
# Below this many, Wilson's bound lies too near the count, so the exact one takes its place.
_FEW = 10


class Group(NamedTuple):
    size: float
    """For weighted users, the number of equal ones that would tell as much."""
    mean: float
    variance: float = 0


def of_shares(treated: Group, held_out: Group) -> tuple[float, float]:
    """Newcombe's, from an interval for each group."""
    (a, a_low, a_high), (b, b_low, b_high) = _share(treated), _share(held_out)
    difference = treated.mean - held_out.mean
    return difference - hypot(a - a_low, b_high - b), difference + hypot(a_high - a, b - b_low)


def of_means(treated: Group, held_out: Group) -> tuple[float, float]:
    """Each group has at least two users."""
    error, freedom = _error(treated, held_out)
    margin, difference = error * float(stats.t.ppf(0.975, freedom)), treated.mean - held_out.mean
    return difference - margin, difference + margin


def detectable_share(usual: float, treated: float, held_out: float) -> float | None:
    """The smallest rise that would show four times in five, if any would."""
    size, power = max(1, round(treated)), stats.norm.ppf(_POWER)

    def would_show(count: int) -> bool:
        share = count / size
        error = sqrt(share * (1 - share) / treated + usual * (1 - usual) / held_out)
        return bool(of_shares(Group(treated, share), Group(held_out, usual))[0] > power * error)

    count = bisect_left(range(size + 1), True, key=would_show)
    return count / size - usual if count <= size else None


def detectable_mean(treated: Group, held_out: Group) -> float | None:
    error, freedom = _error(treated, held_out)
    return error * float(stats.t.ppf([0.975, _POWER], freedom).sum()) or None


def _share(group: Group) -> tuple[float, float, float]:
    size = max(1, round(group.size))
    test = stats.binomtest(count := round(group.mean * size), size)
    low = test.proportion_ci(method="exact" if count < _FEW else "wilson").low
    high = test.proportion_ci(method="exact" if size - count < _FEW else "wilson").high
    return count / size, float(low), float(high)


def _error(a: Group, b: Group) -> tuple[float, float]:
    """The larger of Welch's standard error and the pooled one, and the degrees of freedom.

    Welch's is too small when a small group happens to lack the few large values, and the pooled
    one when it happens to have them.
    """
    freedom = a.size + b.size - 2
    pooled = (a.variance * (a.size - 1) + b.variance * (b.size - 1)) / freedom
    variance = max(a.variance / a.size + b.variance / b.size, pooled / a.size + pooled / b.size)
    return sqrt(variance), min(a.size, b.size) - 1
