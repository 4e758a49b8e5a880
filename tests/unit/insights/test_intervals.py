import pytest

from playgraph_dagster.insights.campaigns.intervals import Group, detectable_share, of_shares
from tests.support.trials import OUTCOMES, finds, holds_zero


@pytest.mark.parametrize("outcome", OUTCOMES)
def test_without_an_effect_the_interval_holds_zero_even_for_a_holdout_of_30(outcome):
    assert holds_zero(OUTCOMES[outcome], 270, 30, trials=150) >= 0.93


def test_a_rise_of_ten_points_on_3000_users_is_found():
    assert finds(0.1, 0.1, 3_000, 0.1, trials=100) >= 0.95


def test_seven_of_87_against_none_of_14_is_no_win():
    assert of_shares(Group(87, 7 / 87), Group(14, 0)) == pytest.approx((-0.14, 0.157), abs=0.001)


def test_what_is_said_to_be_detectable_shows_four_times_in_five():
    rise = detectable_share(0.1, 900, 100)

    assert finds(0.1, rise, 1_000, 0.1, trials=200) == pytest.approx(0.8, abs=0.08)
    assert detectable_share(0.9, 3, 2) is None
