"""Tests the model and the simple rule on last week, and chooses the one that gives the chances."""

from collections.abc import Sequence
from dataclasses import dataclass

from playgraph_dagster.graph.client import Row
from playgraph_dagster.insights.forecasts import scoring
from playgraph_dagster.insights.forecasts.fitting import FEWEST_OUTCOMES, Model, fit_model, fit_rule
from playgraph_dagster.insights.forecasts.history import Examples
from playgraph_dagster.insights.forecasts.kinds import Forecast

MODEL, RULE, SPECIFIED = "model", "simple_rule", "specified_score"


@dataclass(frozen=True)
class Choice:
    model: Model
    in_use: str
    why: str
    last_week: Row | None = None
    """None if it had too few outcomes for a test."""


def choose(forecast: Forecast, weeks: Sequence[Examples], history_days: float) -> Choice:
    """`weeks` starts with the last one.

    The test fits without it, as a build did a week ago. Today's fit leaves out the oldest instead.
    """
    last, earlier, recent = weeks[0], Examples.joined(weeks[1:]), Examples.joined(weeks[:-1])
    rule = fit_rule(recent, forecast.guess)
    if min(last.rarer_outcomes, earlier.rarer_outcomes) < FEWEST_OUTCOMES:
        return Choice(rule, RULE, _untested(forecast, recent, history_days))

    chances = {
        MODEL: fit_model(earlier).chances(last),
        RULE: fit_rule(earlier, forecast.guess).chances(last),
        SPECIFIED: last.specified,
    }
    is_better = scoring.ranks_better(last, chances[MODEL], chances[RULE])
    in_use = MODEL if is_better else RULE
    last_week = {
        "pairs": len(last.user),
        "happened": int(last.happened.sum()),
        "rate": round(float(last.happened.mean()), 4),
        "is_far_off": scoring.is_far_off(last, chances[in_use]),
        "rankings": {name: scoring.score(last, given) for name, given in chances.items()},
    }
    if is_better:
        why = f"The model is in use: last week it did better than the simple rule, {forecast.rule}."
        return Choice(fit_model(recent), MODEL, why, last_week)
    why = f"The simple rule is in use, {forecast.rule}: last week the model was no better."
    return Choice(rule, RULE, why, last_week)


def _untested(forecast: Forecast, recent: Examples, history_days: float) -> str:
    lack = (
        f"the history covers {history_days:.0f} days, and a test needs more than 14"
        if history_days <= 14
        else f"a test needs {FEWEST_OUTCOMES} pairs that were {forecast.done} again and as many "
        "that were not, both last week and in the weeks before"
    )
    guessed = ", and its chances are a guess" if recent.rarer_outcomes < FEWEST_OUTCOMES else ""
    return (
        f"There is no tested forecast of {forecast.name}: {lack}. "
        f"The simple rule is in use, {forecast.rule}{guessed}."
    )
