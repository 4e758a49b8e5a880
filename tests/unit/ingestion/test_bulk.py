"""The grouping alone, with a writer that only notes what it is given."""

import random
import threading
from collections import Counter
from operator import attrgetter

import pytest
from more_itertools import chunked, map_reduce

from playgraph_dagster.errors import OutageError
from playgraph_dagster.ingestion import bulk, by_user, progress
from playgraph_dagster.ingestion.bulk import BulkLoad, BulkWriter
from playgraph_dagster.ingestion.outcomes import Outcomes
from playgraph_dagster.ingestion.report import Report
from playgraph_dagster.ingestion.two_phase import Appended
from playgraph_dagster.play.events import PlayEvent, reversal
from playgraph_dagster.sources.records import Rejection

pair_of = attrgetter("user_id", "app_id")


@pytest.fixture(autouse=True)
def _small_runs(monkeypatch):
    monkeypatch.setattr(by_user, "EVENTS_PER_RUN", 300)


def history(count, users, seed=0):
    dice = random.Random(seed)
    made = (dice.choice([PlayEvent] * 9 + [None]) for _ in range(count))
    return [
        kind(user, game, n, f"t{n}", origin=f"line {n}") if kind else reversal(user, game, "t", n)
        for n, kind in enumerate(made)
        for user, game in [(f"u{dice.randrange(users)}", dice.choice("ab"))]
    ]


def load(events, write=None, settle=None, originals=lambda event: event.at_ms, **options):
    """Returns the transactions, and the sum of their reports."""
    transactions, total = [], Report()

    def note(some):
        transactions.append(some)
        return write(some) if write else Appended(Outcomes(written=len(some)))

    writer = BulkWriter(PlayEvent, attrgetter("app_id"), note, edges_at_once=10)
    with BulkLoad(writer, settle or (lambda report, _: total.add(report)), **options) as loading:
        for some in chunked(events, 100):
            loading.add(some, {event.origin: originals(event) for event in some})
    return transactions, total


def test_each_pair_is_written_once_with_its_events_in_their_order():
    events = history(3_000, users=200)

    transactions, total = load(events, writers=3)

    assert total.outcomes.written == len(events)
    written = [event for some in transactions for event in some]
    assert map_reduce(written, pair_of) == map_reduce(events, pair_of)
    assert {event.origin for event in written} == {event.origin for event in events}
    writes = Counter(pair for some in transactions for pair in set(map(pair_of, some)))
    assert (set(writes.values()), len(transactions) > 30) == ({1}, True)


def test_one_users_many_events_are_cut_up_and_never_written_side_by_side():
    events, alone = history(3_000, users=1), threading.Lock()

    def write(some):
        assert alone.acquire(blocking=False)
        threading.Event().wait(0.002)
        alone.release()
        return Appended()

    transactions, _ = load(events, write, writers=3)

    assert [event for some in transactions for event in some] == events
    assert max(map(len, transactions)) <= 210


def test_a_window_is_written_while_the_next_one_fills(monkeypatch):
    monkeypatch.setattr(bulk, "EVENTS_PER_WINDOW", 1_000)
    events, began = history(2_500, users=50), threading.Event()

    def read():
        yield from events[:1_100]
        assert began.wait(60)
        yield from events[1_100:]

    transactions, _ = load(read(), lambda _: began.set() or Appended(), writers=1)

    written = [event for some in transactions for event in some]
    assert map_reduce(written, pair_of) == map_reduce(events, pair_of)


@pytest.mark.parametrize("depth", [0, 900])
def test_a_refused_event_is_settled_with_its_original(depth):
    events, nested, settled = history(900, users=30), [], {}
    for _ in range(depth):
        nested = [nested]
    refused = {event.origin: event.at_ms for event in events[::97] if event.origin}

    def write(some):
        return Appended(rejections=[Rejection(e.origin, "no") for e in some if e.origin in refused])

    def settle(report, originals):
        settled.update({each.origin: originals[each.origin][0] for each in report.rejections})

    load(events, write, settle, lambda event: (event.at_ms, nested))

    assert settled == refused


def test_an_outage_ends_the_load():
    def write(some):
        raise OutageError("Neo4j did not answer.")

    with pytest.raises(OutageError, match="did not answer"):
        load(history(3_000, users=200), write, writers=2)


def test_a_cap_paces_the_writes(monkeypatch):
    clock, began = [0.0], []
    monkeypatch.setattr(bulk.time, "monotonic", lambda: clock[0])
    monkeypatch.setattr(
        bulk.time, "sleep", lambda seconds: clock.__setitem__(0, clock[0] + seconds)
    )

    def write(some):
        began.append((clock[0], len(some)))
        return Appended()

    load(history(1_000, users=3), write, writers=4, per_second=50)

    assert max(size for _, size in began) == 50
    so_far = 0
    for at, size in began:
        assert at == pytest.approx(so_far / 50)
        so_far += size
    assert clock[0] == pytest.approx(20)


def test_a_full_disk_is_named_with_its_cure(monkeypatch):
    monkeypatch.setattr(by_user.tempfile, "TemporaryFile", lambda: open("/dev/full", "w+b"))  # noqa: PTH123, SIM115

    with pytest.raises(OutageError, match=r"No space left on device.*set TMPDIR"):
        load(history(3_000, users=200))


def test_a_long_load_says_how_long_it_has_to_go(monkeypatch):
    clock, said = [0], []
    monkeypatch.setattr(progress.time, "monotonic", lambda: clock[0])
    log = progress.ProgressLog(said.append)

    for clock[0], share in [(9, 0.001), (10, 0.001), (20, 0.011), (30, 0.511), (40, None)]:
        log.note("rows", share)

    assert said == [
        "rows: 0%, about 2.8 h left",
        "rows: 1%, about 16 min left",
        "rows: 51%, about 10 s left",
        "rows",
    ]
