"""All that we hold about some users, as a JSON document for each.

Every store is read once, onto disk, before a byte is written. So a store that fails leaves no part
of a document anywhere.
"""

import json
import sqlite3
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime

from more_itertools import chunked

from playgraph_dagster.corrections import safekeeping, stores
from playgraph_dagster.corrections.stores.kinds import NotConfiguredError, Reach, UserSearch
from playgraph_dagster.errors import OutageError, PlayGraphError
from playgraph_dagster.graph import erasures
from playgraph_dagster.graph.client import Row
from playgraph_dagster.ingestion.splitting import BATCH_SIZE
from playgraph_dagster.records.layout import file_stem
from playgraph_dagster.snapshots.database import statement
from playgraph_dagster.storage.spreadsheets import as_text
from playgraph_dagster.storage.store import file_in_store, open_store

FORMAT = 1
HELD, UNKNOWN, ERASED = "held", "unknown", "erased"

_ANSWERS = {
    HELD: "This is what PlayGraph holds about this user.",
    UNKNOWN: "No store that was read holds anything under this id.",
    ERASED: "This user has been erased, and only the SHA-256 of the id stays. Any copy in a dead "
    "letter goes with the next housekeeping, and any in the records with the next build.",
}


@dataclass
class Export:
    user_ids: Sequence[str]
    at: datetime
    spool: sqlite3.Connection
    erased: set[str]
    held: set[str] = field(default_factory=set)
    rows: Counter[str] = field(default_factory=Counter)
    """By section, for those that were read."""
    not_configured: dict[str, str] = field(default_factory=dict)
    """By section, the reason."""
    ownerless: int = 0
    snapshot_at: datetime | None = None

    def status_of(self, user_id: str) -> str:
        return ERASED if user_id in self.erased else HELD if user_id in self.held else UNKNOWN

    def with_status(self, status: str) -> list[str]:
        return [user_id for user_id in self.user_ids if self.status_of(user_id) == status]

    def counts(self) -> dict[str, int]:
        users = {status: len(self.with_status(status)) for status in _ANSWERS}
        rows = {"rows": self.rows.total(), "ownerless_records": self.ownerless}
        return {"users": len(self.user_ids), **users, **rows}

    def gaps(self) -> list[str]:
        """A sentence for each reason why a section was not read."""
        return [f"Not read: {reason}" for reason in dict.fromkeys(self.not_configured.values())]

    def text(self, as_list: bool) -> Iterator[str]:
        """The one user's document, or a list of them all."""
        yield "[\n" * as_list
        for place, user_id in enumerate(self.user_ids):
            yield ",\n" * bool(place)
            yield from self._document(user_id)
        yield "\n]\n" if as_list else "\n"

    def save(self, location: str, as_list: bool) -> str:
        """To a `.json` file, or else to a folder with a file for each user. Gives its address."""
        if location.lower().endswith(".json"):
            store, name = file_in_store(location)
            files = iter([(name, self.text(as_list))])
        else:
            store, name = open_store(location, "where the export is saved"), ""
            files = ((f"{file_stem(id)}.json", self._document(id)) for id in self.user_ids)
        for path, pieces in files:
            with store.writing(path) as file:
                for piece in pieces:
                    file.write(piece.encode())
        return store.address(name)

    def _document(self, user_id: str) -> Iterator[str]:
        status = self.status_of(user_id)
        head = {
            "format": FORMAT,
            "user_id": user_id,
            "status": status,
            "answer": _ANSWERS[status],
            "exported_at": self.at,
            "snapshot_at": self.snapshot_at,
            "not_configured": self.not_configured,
            "ownerless_records": self.ownerless,
        }
        yield json.dumps(head, indent=2, default=as_text).removesuffix("\n}")
        for section in self.rows if status == HELD else ():
            yield f',\n  "{section}": ['
            lead = "\n    "
            for (row,) in self.spool.execute(statement("export/spooled"), (user_id, section)):
                yield lead + row
                lead = ",\n    "
            yield "\n  ]" if lead.startswith(",") else "]"
        yield "\n}"


@contextmanager
def gathered(reach: Reach, user_ids: Sequence[str], now: datetime) -> Iterator[Export]:
    # Without a name SQLite makes a private file, which not even a kill leaves behind.
    with closing(sqlite3.connect("")) as spool:
        try:
            spool.executescript(statement("export/make_spool"))
            export = Export(user_ids, now, spool, _erased_among(reach, user_ids))
            _fill(export, UserSearch(reach, [id for id in user_ids if id not in export.erased]))
        except sqlite3.OperationalError as error:
            raise OutageError(
                f"The export's temporary file could not be written: {error}. Set TMPDIR to a "
                "folder with more room."
            ) from error
        except PlayGraphError as error:
            raise PlayGraphError(f"{error}\nNothing was exported.") from error
        yield export


def _erased_among(reach: Reach, user_ids: Sequence[str]) -> set[str]:
    """The journal learns of an erasure before the graph does."""
    erased = set[str]()
    for some in chunked(user_ids, BATCH_SIZE):
        erased |= erasures.among(reach.graph, some)
    with suppress(NotConfiguredError):
        digests = safekeeping.erased_digests(reach.journal())
        erased.update(id for id in user_ids if erasures.digest_of(id) in digests)
    return erased


def _fill(export: Export, search: UserSearch) -> None:
    if not search.user_ids:
        return
    for section in (section for store in stores.STORES for section in store.sections):
        try:
            count = 0
            for user_id, row in section.find(search):
                values = (user_id, section.name, _as_json(row))
                export.spool.execute(statement("export/spool"), values)
                export.held.add(user_id)
                count += 1
            export.rows[section.name] = count
        except NotConfiguredError as reason:
            export.not_configured[section.name] = str(reason)
    export.ownerless = search.ownerless
    with suppress(NotConfiguredError):
        export.snapshot_at = search.reach.snapshot().snapshot.at


def _as_json(row: Row) -> str:
    """In ASCII, so that no terminal obeys any of it."""
    try:
        return json.dumps(row, default=as_text, allow_nan=False)
    except ValueError:  # JSON has no NaN, and another service may have stored one.
        return json.dumps(json.loads(json.dumps(row, default=as_text), parse_constant=str))
