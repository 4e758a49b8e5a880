"""The corrections that people have made. No upstream source has them, so a restore needs this.

An entry is one file in the staging store, with a line for each correction of one command. Its
name holds its checksum, and an empty file beside it shows that it was written, so neither a cut nor
a deletion goes unnoticed.
"""

import hashlib
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Literal, Self

from pydantic import BaseModel, Field, ValidationError

from playgraph_dagster.clock import iso, to_ms
from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.graph import erasures
from playgraph_dagster.graph.client import Graph
from playgraph_dagster.graph.identity import OwningGraph
from playgraph_dagster.play.events import Correction, by_hand
from playgraph_dagster.storage.store import Store

FOLDER = "corrections"

Approve = Callable[[str], bool]
"""Is told what is about to change. It returns False for a dry run, and raises to refuse."""

_ID = r"(\d{8}T\d{9}Z)-(reverse|complete|erase)-([0-9a-f]{12})"
_ENTRY = re.compile(rf"{FOLDER}/{_ID}\.jsonl")
_RECEIPT = re.compile(rf"{FOLDER}/written/{_ID}\.(\d+)")
_OWNER = re.compile(rf"{FOLDER}/graph-([0-9a-f]+)\.txt")
_ABANDONED_AFTER = timedelta(minutes=10)


class DamagedEntryError(PlayGraphError):
    def __init__(self, address: str, fault: str, others: int = 0) -> None:
        more = f", and so are {others:,} more" if others else ""
        super().__init__(
            f"The journal entry {address} is {fault}{more}. Without it, a restore could bring back "
            "an erased user or reversed points. Check PLAYGRAPH_STAGING_URL, or put a sound copy "
            "back. If there is none, add --accept-loss to `playgraph corrections apply` or "
            "`playgraph records restore`, and make those corrections again."
        )


class HandLine(BaseModel):
    """A reversal or, without a transaction id, a completion. Without `at` it undoes one."""

    format: Literal[1] = 1
    user_id: str
    app_id: str
    transaction_id: str
    made_at: datetime
    at: datetime | None
    reason: str | None = None

    def as_correction(self) -> Correction:
        keys = (self.user_id, self.app_id, self.transaction_id)
        return by_hand(*keys, to_ms(self.made_at), to_ms(self.at) if self.at else None, self.reason)


class ErasureLine(BaseModel):
    format: Literal[1] = 1
    sha256: str = Field(pattern="^[0-9a-f]{64}$")


@dataclass(frozen=True, order=True)
class JournalEntry:
    moment: str
    kind: str
    digest: str

    @classmethod
    def with_id(cls, id: str) -> Self:
        return cls(*id.split("-"))

    @property
    def id(self) -> str:
        return f"{self.moment}-{self.kind}-{self.digest}"

    @property
    def path(self) -> str:
        return f"{FOLDER}/{self.id}.jsonl"

    @property
    def made_at(self) -> datetime:
        return datetime.strptime(self.moment, "%Y%m%dT%H%M%S%fZ").replace(tzinfo=UTC)


@dataclass
class JournalListing:
    owner_id: str | None = None
    sizes: dict[JournalEntry, int] = field(default_factory=dict)
    """Of the entries that are there."""
    receipts: dict[JournalEntry, set[int]] = field(default_factory=dict)
    """Each entry that was ever written, with every size that we have given it."""

    @property
    def entries(self) -> list[JournalEntry]:
        """Oldest first, with those that are missing."""
        return sorted({*self.sizes, *self.receipts})


@dataclass(frozen=True)
class Journal:
    store: Store

    def __str__(self) -> str:
        return f"The journal in {self.store.address(FOLDER)}"

    def append(self, kind: str, lines: Iterable[BaseModel], now: datetime) -> JournalEntry:
        """Lines that the journal has already reuse their entry, so a command can be repeated."""
        content = _joined(lines)
        new = JournalEntry(re.sub("[-:.]", "", iso(now)), kind, _checksum(content))
        entry = next((e for e in self.entries() if (e.kind, e.digest) == (kind, new.digest)), new)
        self._write(entry, content)
        return entry

    def rewrite(self, entry: JournalEntry, lines: Iterable[BaseModel]) -> None:
        """If the checksum in the entry's name no longer fits, a last line gives the new one."""
        content = _joined(lines)
        self._write(
            entry, content + (b"" if _checksum(content) == entry.digest else _seal(content))
        )

    def listing(self) -> JournalListing:
        found = JournalListing()
        for file in self.store.files(FOLDER):
            if match := _ENTRY.fullmatch(file.path):
                found.sizes[JournalEntry(*match.groups())] = file.size
            elif match := _RECEIPT.fullmatch(file.path):
                entry = JournalEntry(*match.groups()[:3])
                found.receipts.setdefault(entry, set()).add(int(match[4]))
            elif match := _OWNER.fullmatch(file.path):
                if found.owner_id:
                    raise PlayGraphError(
                        f"{self} is that of two graphs, {found.owner_id} and {match[1]}. Give "
                        "each graph a PLAYGRAPH_STAGING_URL of its own, with its own files."
                    )
                found.owner_id = match[1]
        return found

    def owner(self, listing: JournalListing) -> OwningGraph | None:
        if not (id := listing.owner_id):
            return None
        database = self.store.read(f"{FOLDER}/{owner_file(id)}") or b""
        return OwningGraph(id=id, database=database.decode(errors="replace").strip())

    def set_owner(self, owner: OwningGraph) -> None:
        if former := self.listing().owner_id:
            self.store.delete([f"{FOLDER}/{owner_file(former)}"])
        self.store.write(f"{FOLDER}/{owner_file(owner.id)}", f"{owner.database}\n".encode())

    def entries(self) -> list[JournalEntry]:
        return self.listing().entries

    def unapplied(self, graph: Graph) -> list[JournalEntry]:
        return sorted(set(self.entries()) - applied_to(graph))

    def is_ahead(self, graph: Graph, kind: str) -> bool:
        """Whether the graph lacks entries of this kind, which could undo what it shows now."""
        return any(entry.kind == kind for entry in self.unapplied(graph))

    def lines(self, entry: JournalEntry) -> Sequence[HandLine | ErasureLine]:
        address, content = self.store.address(entry.path), self.store.read(entry.path)
        if content is None:
            raise DamagedEntryError(address, "missing")
        texts = content.splitlines(keepends=True)
        is_sealed = bool(texts) and texts[-1] == _seal(b"".join(texts[:-1]))
        has_checksum = is_sealed or _checksum(content) == entry.digest
        if not (has_checksum or (texts and was_open_to_erasure(entry, self.listing()))):
            raise DamagedEntryError(address, "damaged")
        lines = _readable(entry, texts)
        if len(lines) == len(texts) - is_sealed:
            return lines
        if has_checksum:
            raise PlayGraphError(f"A newer PlayGraph wrote {address}. Upgrade PlayGraph.")
        raise DamagedEntryError(address, "damaged")

    def hand_lines(self) -> Iterator[tuple[JournalEntry, HandLine]]:
        """Every reversal, completion and undo, oldest first."""
        for entry in (entry for entry in self.entries() if entry.kind != "erase"):
            yield from ((entry, line) for line in self.lines(entry) if isinstance(line, HandLine))

    def salvage(self, entry: JournalEntry) -> None:
        """Make a damaged or missing entry whole, from those of its lines that can be read."""
        self.rewrite(entry, _readable(entry, (self.store.read(entry.path) or b"").splitlines()))

    def digests(self, entry: JournalEntry) -> list[str]:
        return [line.sha256 for line in self.lines(entry) if isinstance(line, ErasureLine)]

    def remove_erased(self, graph: Graph, since: datetime | None, now: datetime) -> int:
        """Take erased users' lines out of the entries written since then, and count them.

        The caller holds the store's lock.
        """
        removed = 0
        for file in list(self.store.files(FOLDER)):
            if file.path.endswith(".part") and file.written_at < now - _ABANDONED_AFTER:
                self.store.delete([file.path])
            match = _ENTRY.fullmatch(file.path)
            if match and match[2] != "erase" and (since is None or file.written_at > since):
                # A damaged entry is skipped: the checks report it, and mending it runs this again.
                with suppress(DamagedEntryError):
                    removed += self._remove_erased_from(graph, JournalEntry(*match.groups()))
        return removed

    def _remove_erased_from(self, graph: Graph, entry: JournalEntry) -> int:
        lines = [line for line in self.lines(entry) if isinstance(line, HandLine)]
        erased = erasures.among(graph, (line.user_id for line in lines))
        kept = [line for line in lines if line.user_id not in erased]
        if erased:
            self.rewrite(entry, kept)
        return len(lines) - len(kept)

    def _write(self, entry: JournalEntry, content: bytes) -> None:
        self.store.write(entry.path, content)
        self.store.write(f"{FOLDER}/written/{entry.id}.{len(content)}", b"")


def owner_file(graph_id: str) -> str:
    return f"graph-{graph_id}.txt"


def was_open_to_erasure(entry: JournalEntry, listing: JournalListing) -> bool:
    """In format 1, a later erasure shortened or deleted an entry without leaving any sign."""
    return (
        entry.kind != "erase"
        and listing.owner_id is None
        and entry not in listing.receipts
        and any(later.kind == "erase" and later.moment >= entry.moment for later in listing.sizes)
    )


def applied_to(graph: Graph) -> set[JournalEntry]:
    return set(map(JournalEntry.with_id, graph.read("journal/applied")[0]["ids"]))


def mark_applied(graph: Graph, entry: JournalEntry) -> None:
    graph.write("journal/mark_applied", id=entry.id)


def _readable(entry: JournalEntry, texts: Iterable[bytes]) -> list[HandLine | ErasureLine]:
    kind = ErasureLine if entry.kind == "erase" else HandLine
    lines: list[HandLine | ErasureLine] = []
    for text in texts:
        with suppress(ValidationError):
            lines.append(kind.model_validate_json(text))
    return lines


def _joined(lines: Iterable[BaseModel]) -> bytes:
    return "".join(f"{line.model_dump_json()}\n" for line in lines).encode()


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:12]


def _seal(content: bytes) -> bytes:
    return b'{"format":2,"checksum":"%s"}\n' % _checksum(content).encode()
