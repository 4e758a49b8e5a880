"""The scorecard of the forecasts, with each result in plain words."""

from dataclasses import replace
from datetime import timedelta

from playgraph_dagster.checks.check import Check
from playgraph_dagster.clock import iso
from playgraph_dagster.insights.forecasts import chances
from playgraph_dagster.insights.forecasts.kinds import FORECASTS, Forecast
from playgraph_dagster.records.documents import Document
from playgraph_dagster.records.plan import CALIBRATION
from playgraph_dagster.snapshots.marker import Snapshot
from playgraph_dagster.snapshots.views import Views


def scorecard(views: Views, snapshot: Snapshot) -> Document:
    """Saves the chances too, beside the snapshot."""
    cards = {}
    for forecast in FORECASTS:
        card = chances.save(views.database, views.outputs, snapshot, forecast)
        cards[forecast.name] = card | {"in_words": _in_words(forecast, card)}
    since = iso(snapshot.at - timedelta(weeks=1))
    return {"at": iso(snapshot.at), "tested_since": since, "forecasts": cards}


def tested(scorecard: Document) -> dict[str, Document]:
    """The forecasts that are in use and have a score, by name."""
    cards = scorecard["forecasts"].items()
    return {name: card for name, card in cards if card["in_use"] and card["last_week"]}


def calibration(scorecard: Document) -> Check:
    if not (cards := tested(scorecard)):
        return replace(CALIBRATION, detail="No forecast could be tested on last week.")
    detail = " ".join(
        f"The mean chance of {name} was {_in_use(card)['mean_chance']:.1%}, and the true rate "
        f"{card['last_week']['rate']:.1%}."
        for name, card in cards.items()
    )
    far_off = sum(card["last_week"]["is_far_off"] for card in cards.values())
    return CALIBRATION.judged(not far_off, detail, forecasts_far_off=far_off)


def figures(scorecard: Document) -> dict[str, float]:
    """Numbers with lasting names, which Dagster plots from build to build."""
    found = {f"{name}_pairs": card["pairs"] for name, card in scorecard["forecasts"].items()}
    for name, card in tested(scorecard).items():
        found[f"{name}_true_rate"] = card["last_week"]["rate"]
        found[f"{name}_mean_chance"] = _in_use(card)["mean_chance"]
        for ranking, scores in card["last_week"]["rankings"].items():
            found[f"{name}_auc_{ranking}"] = scores["auc"]
            found[f"{name}_top_tenth_{ranking}"] = scores["top_tenth_hit_rate"]
    return found


def _in_use(card: Document) -> Document:
    scores: Document = card["last_week"]["rankings"][card["in_use"]]
    return scores


def _in_words(forecast: Forecast, card: Document) -> str:
    if not (card["in_use"] and (week := card["last_week"])):
        return str(card["why"])
    hits = {name: scores["top_tenth_hit_rate"] for name, scores in week["rankings"].items()}
    other = "the model" if card["in_use"] != "model" else "the simple rule"
    (other_hits,) = (hits[name] for name in ("model", "simple_rule") if name != card["in_use"])
    return (
        f"Of the {_in_use(card)['calibration'][0]['pairs']:,} likeliest a week ago, "
        f"{hits[card['in_use']]:.0%} were {forecast.done} since; by {other}, {other_hits:.0%}; by "
        f"{forecast.specified_score}, {hits['specified_score']:.0%}; of all {week['pairs']:,} "
        f"tested, {week['rate']:.0%}. {card['why']}"
    )
