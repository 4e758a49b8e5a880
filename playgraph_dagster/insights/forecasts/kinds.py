"""The two forecasts, and the words for each. Every run imports this, so keep its imports light."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Forecast:
    name: str
    """Also that of its folder in `sql/forecasts/`."""
    view: str
    item: str
    """The view's column between `user_id` and `chance`."""
    specified_score: str
    rule: str
    done: str
    if_no_pairs: str
    guess: tuple[float, float]
    """The rule's intercept and slope while no week has passed that they could be fitted on."""


FORECASTS = (
    Forecast(
        "purchases",
        "purchase_forecasts",
        "product_id",
        specified_score="repurchase_likelihood",
        rule="the most often bought first",
        done="bought",
        if_no_pairs="nobody has bought a product twice, the last time within 90 days",
        guess=(-3.0, 1.0),  # 9% after two purchases, and 33% after ten.
    ),
    Forecast(
        "play",
        "play_forecasts",
        "app_id",
        specified_score="play_engagement",
        rule="the most recently played first",
        done="played",
        if_no_pairs="no open offer has been played within 90 days",
        guess=(1.5, 1.0),  # 82% on the day itself, and 36% after an idle week.
    ),
)
