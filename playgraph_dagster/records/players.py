"""The steps that list players: their records, intervals, standings and summaries."""

import pickle
from collections.abc import Iterator
from itertools import chain, groupby
from operator import itemgetter
from pathlib import Path
from tempfile import TemporaryDirectory

from more_itertools import map_reduce

from playgraph_dagster.clock import iso_of_ms
from playgraph_dagster.ingestion.capped import CAP
from playgraph_dagster.play.events import INSTALL_ID
from playgraph_dagster.records.documents import SEPARATOR, Document, json_file, list_chunks, runs_of
from playgraph_dagster.records.history import History
from playgraph_dagster.records.layout import ALL_RECORDS, SUMMARY, SUMMARY_SUFFIX, file_stem
from playgraph_dagster.storage.store import File

_RUN_BYTES = 8 << 20

_Record = tuple[str, int, bytes]
"""Its user's id, its game's number, and its JSON."""
LARGEST_LISTED = 100

_STATUSES = ("active", "completed", "expired")


def record_files(history: History, *, player_files: bool) -> Iterator[File]:
    """Each record is computed once, for `ALL.json`, and set aside on disk for the other files."""
    with TemporaryDirectory(dir=history.database.folder) as folder:
        aside = _SetAside(Path(folder), player_files)

        def runs() -> Iterator[bytes]:
            for records in history.in_ranges("records/records", cap=CAP, install_id=INSTALL_ID):
                with history.database.faults():
                    aside.add(records)
                yield SEPARATOR.join(record for _, _, record in records)

        yield File(ALL_RECORDS, list_chunks(runs()))
        for number, game in enumerate(history.games):
            yield File(f"meta/{file_stem(game['app_id'])}.json", list_chunks(aside.of_game(number)))
        for user_id, own in groupby(aside.in_order(), itemgetter(0)):
            run = SEPARATOR.join(record for _, _, record in own)
            yield File(f"player/{file_stem(user_id)}.json", b"".join(list_chunks([run])))


class _SetAside:
    def __init__(self, folder: Path, keeps_order: bool) -> None:
        self._folder, self._keeps_order = folder, keeps_order
        self._ranges: list[Path] = []

    def add(self, records: list[_Record]) -> None:
        for game, own in map_reduce(records, itemgetter(1), itemgetter(2)).items():
            with (self._folder / f"game-{game}").open("ab") as file:
                file.write(SEPARATOR.join([*own, b""]))
        if self._keeps_order:
            self._ranges.append(path := self._folder / f"range-{len(self._ranges)}")
            path.write_bytes(pickle.dumps(records))

    def of_game(self, game: int) -> Iterator[bytes]:
        path = self._folder / f"game-{game}"
        with path.open("rb") as file:
            while run := file.read(_RUN_BYTES) + file.readline():
                yield run.removesuffix(SEPARATOR)
        path.unlink()

    def in_order(self) -> Iterator[_Record]:
        for path in self._ranges:
            yield from pickle.loads(path.read_bytes())
            path.unlink()


def interval_files(history: History) -> Iterator[File]:
    pairs = chain.from_iterable(history.in_ranges("records/intervals"))
    for user_id, own in groupby(pairs, itemgetter(0)):
        yield json_file(f"ttm/{file_stem(user_id)}.json", {game: gaps for _, game, gaps in own})


def standings_files(history: History) -> Iterator[File]:
    for game, board in groupby(history.database.tuples("records/standings"), itemgetter(0)):
        path = f"standings/{file_stem(history.games[game]['app_id'])}.json"
        yield File(path, list_chunks(runs_of(map(itemgetter(1), board))))


def summary_files(history: History, *, player_files: bool) -> Iterator[File]:
    yield json_file(SUMMARY, summary(history))
    if player_files:
        for player in _player_summaries(history):
            yield json_file(f"player/{file_stem(player['user_id'])}{SUMMARY_SUFFIX}.json", player)


def summary(history: History) -> Document:
    totals = history.database.rows("records/summary")
    return {
        "at": iso_of_ms(history.at_ms),
        "players": history.players[None],
        "pairs": sum(game["players"] for game in totals),
        **{
            name: sum(game[name] for game in totals)
            for name in ("milestones", "total_points", *_STATUSES)
        },
        "games": [game | own for game, own in zip(history.games, totals, strict=True)],
        **_purchases(history),
    }


def _purchases(history: History) -> Document:
    database = history.database
    database.run("records/bought")
    (totals,) = database.rows("records/purchase_totals")
    if not totals["purchases"]:
        return {}
    largest = {
        kind: database.rows(f"records/purchase_{kind}", limit=LARGEST_LISTED)
        for kind in ("categories", "retailers")
    }
    return {"purchases": totals | largest}


def _player_summaries(history: History) -> Iterator[Document]:
    at = iso_of_ms(history.at_ms)
    for user_id, rows in groupby(
        history.database.tuples("records/player_summaries"), itemgetter(0)
    ):
        _, games, times, points, statuses, ranks, firsts, lasts = zip(*rows, strict=True)
        yield {
            "at": at,
            "user_id": user_id,
            "milestones": sum(times),
            "total_points": sum(points),
            **{status: statuses.count(status) for status in _STATUSES},
            "first": min(firsts),
            "last": max(lasts),
            "games": [
                history.game_label(game)
                | {
                    "times": times[n],
                    "total_points": points[n],
                    "status": statuses[n],
                    "rank": ranks[n],
                }
                for n, game in enumerate(games)
            ],
        }
