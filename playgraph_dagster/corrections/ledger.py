"""The journal's reversals as a view, for `ledger`. The graph keeps only a milestone's last one."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import pyarrow.parquet as pq
from more_itertools import chunked

from playgraph_dagster.clock import to_ms
from playgraph_dagster.corrections.journal import HandLine, Journal
from playgraph_dagster.graph.erasures import digest_of
from playgraph_dagster.snapshots.asking import BY_HAND, BY_HAND_COLUMNS, LateView, OpenSnapshot
from playgraph_dagster.snapshots.tables import arrow_table

_ROWS_IN_HAND = 50_000


def view(journal: Callable[[], Journal]) -> LateView:
    return LateView(BY_HAND, BY_HAND_COLUMNS, partial(_copy, journal), part_of="ledger")


def _copy(journal: Callable[[], Journal], opened: OpenSnapshot) -> tuple[list[Path], str]:
    rows = (
        (one.user_id, one.app_id, one.transaction_id, to_ms(one.made_at), not one.at, one.reason)
        for one in _reversals(journal())
        if digest_of(one.user_id) not in opened.erased
    )
    copy = opened.database.folder / f"{BY_HAND}.parquet"
    with opened.database.faults(), pq.ParquetWriter(copy, BY_HAND_COLUMNS) as writer:
        for some in chunked(rows, _ROWS_IN_HAND):
            writer.write_table(arrow_table(BY_HAND_COLUMNS, some))
    return [copy], ""


def _reversals(journal: Journal) -> Iterator[HandLine]:
    return (line for _, line in journal.hand_lines() if line.transaction_id)
