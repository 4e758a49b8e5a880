import threading

import pytest

from playgraph_dagster import watchdog
from playgraph_dagster.errors import OutageError
from playgraph_dagster.watchdog import OverdueError, Watchdog


@pytest.fixture
def finish():
    yield (event := threading.Event())
    event.set()


@pytest.fixture
def _pings_land_at_once(monkeypatch):
    """Only the work gets a thread, so that a busy machine cannot delay a ping."""
    starts = [watchdog.in_background]
    monkeypatch.setattr(
        watchdog, "in_background", lambda work: starts.pop()(work) if starts else work()
    )


@pytest.mark.usefixtures("_pings_land_at_once")
def test_work_may_outlast_the_silence_while_pings_are_answered(finish):
    pings = []

    def ping():
        pings.append(True)
        if len(pings) == 30:
            finish.set()
        return True

    assert Watchdog("It", 0.01, "").call(finish.wait, ping) is True


@pytest.mark.usefixtures("_pings_land_at_once")
def test_a_live_service_past_the_limit_is_not_called_frozen(finish):
    with pytest.raises(OverdueError, match="It did not finish"):
        Watchdog("It", 20, "").call(finish.wait, lambda: True, limit_seconds=0.02)


def test_the_next_step_after_an_outage_waits_less_until_there_is_an_answer(finish, monkeypatch):
    monkeypatch.setattr(watchdog, "SECOND_CHANCE_SECONDS", 0.1)
    watching = Watchdog("It", 20, "Start it.")
    watching.give_up()

    with pytest.raises(OutageError, match=r"It did not answer for 0\.1 s\. Start it\."):
        watching.call(finish.wait, lambda: False)

    monkeypatch.undo()
    watching.call(int)
    assert not watching.has_just_given_up


def test_a_timeout_of_the_works_own_is_passed_on():
    def work():
        raise TimeoutError

    with pytest.raises(TimeoutError):
        Watchdog("It", 20, "").call(work)
