import pytest

from playgraph_dagster.sources.kafka_offsets import (
    OUR_COMMIT,
    UNKNOWN_LOG,
    Log,
    Partition,
    Unread,
    fair_shares,
)


@pytest.mark.parametrize(
    ("waiting", "limit", "shares"),
    [
        ({0: 900, 1: 5, 2: 700, 3: 0}, 105, {0: 50, 1: 5, 2: 50}),
        ({0: 3, 1: 4}, 100, {0: 3, 1: 4}),
        ({0: 3, 1: 4}, 1, {1: 1}),
    ],
)
def test_what_a_short_partition_leaves_goes_to_the_others(waiting, limit, shares):
    assert fair_shares(waiting, limit) == shares


@pytest.mark.parametrize(
    ("committed", "kept", "start", "expired", "ahead"),
    [
        (None, {}, 10, 0, 0),
        (None, {0: 15}, 15, 0, 0),
        (12, {0: 15}, 12, 0, 0),
        (15, {0: 12}, 12, 0, 3),
        (15, {0: 4}, 10, 6, 11),
        (15, None, 15, 0, 0),
        (99, {0: 99}, 10, 0, 0),
    ],
)
def test_reading_starts_at_the_earlier_offset(committed, kept, start, expired, ahead):
    partition = Partition(0, low=10, high=20, committed=committed)

    assert partition.unread(kept) == Unread(start, 20, expired, ahead)


@pytest.mark.parametrize(
    ("kept", "committed", "metadata", "start"),
    [
        ({"this": {0: 15}, "other": {0: 12}}, None, None, 15),
        ({"other": {0: 15}}, 15, "", 10),
        ({UNKNOWN_LOG: {0: 15}}, 15, "playgraph", 15),
        ({UNKNOWN_LOG: {0: 15}}, None, None, 10),
        ({UNKNOWN_LOG: {0: 15}}, 18, OUR_COMMIT, 10),
        ({UNKNOWN_LOG: {0: 15, 1: 21}}, 15, "playgraph", 10),
        ({UNKNOWN_LOG: {0: 15, 2: 1}}, 15, "playgraph", 10),
    ],
    ids=[
        "its own copy",
        "a mirror with the old cluster's commits",
        "no ids, and the commit that went with it",
        "no ids and no commit",
        "no ids, from a backup",
        "no ids, and another partition is too short",
        "no ids, and a partition is gone",
    ],
)
def test_a_copy_counts_only_in_the_log_that_it_came_from(kept, committed, metadata, start):
    log = Log("this", [Partition(number, 10, 20, committed, metadata) for number in (0, 1)])

    assert log.unread(kept)[0].start == start
