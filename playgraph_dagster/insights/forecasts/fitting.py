"""Logistic regression, of all features or of the simple rule alone."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from playgraph_dagster.insights.forecasts.history import Examples

FEWEST_OUTCOMES = 20
"""Of each kind, for a fit or a test."""

_DIGITS = 6
# So that the rule keeps its order even where history says nothing for it.
_LEAST_SLOPE = 0.01


class Model(NamedTuple):
    intercept: float
    weights: tuple[float, ...]
    """Of the first so many features."""

    def chances(self, examples: Examples) -> NDArray[Any]:
        """As `sql/forecasts/chances.sql` gives them."""
        logits = self.intercept + examples.features[:, : len(self.weights)] @ self.weights
        chances: NDArray[Any] = np.round(np.exp(-np.logaddexp(0, -logits)), _DIGITS)
        return chances


def fit_model(examples: Examples) -> Model:
    return _fit(examples.features, examples.happened)


def fit_rule(examples: Examples, guess: tuple[float, float]) -> Model:
    if examples.rarer_outcomes < FEWEST_OUTCOMES:
        return Model(guess[0], guess[1:])
    rule = _fit(examples.features[:, :1], examples.happened)
    if rule.weights[0] >= _LEAST_SLOPE:
        return rule
    rate = examples.happened.mean()
    intercept = np.log(rate / (1 - rate)) - _LEAST_SLOPE * examples.features[:, 0].mean()
    return Model(round(float(intercept), _DIGITS), (_LEAST_SLOPE,))


def _fit(features: NDArray[Any], happened: NDArray[Any]) -> Model:
    # It takes a second to import, which a graph with nothing to fit is spared.
    from sklearn.linear_model import LogisticRegression
    from sklearn.preprocessing import StandardScaler

    scaler = StandardScaler()
    fitted = LogisticRegression(solver="newton-cholesky", tol=1e-8)
    fitted.fit(scaler.fit_transform(features), happened)
    # Rounded, so that no chance hangs on the last bits of a sum.
    weights = np.round(fitted.coef_[0] / scaler.scale_, _DIGITS)
    intercept = fitted.intercept_[0] - weights @ scaler.mean_
    return Model(round(float(intercept), _DIGITS), tuple(weights.tolist()))
