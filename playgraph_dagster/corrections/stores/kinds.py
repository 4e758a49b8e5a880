"""What a store is: the sections that it gives an export, and the way in which it is erased."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, Protocol

from playgraph_dagster.corrections.journal import Journal
from playgraph_dagster.corrections.set_aside import OwnerReader
from playgraph_dagster.corrections.stores.removal import Removal
from playgraph_dagster.graph.client import Graph, Row
from playgraph_dagster.graph.erasures import digest_of
from playgraph_dagster.settings import QueueSettings
from playgraph_dagster.sources.sqs import Queue
from playgraph_dagster.storage.store import Store

if TYPE_CHECKING:
    from playgraph_dagster.snapshots.asking import OpenSnapshot

Findings = Iterable[tuple[str, Row]]
"""Each row after its user's id."""


class NotConfiguredError(Exception):
    """There is no such store to read. The document says why."""


class Reach(Protocol):
    """The services behind the stores. Each but the graph may raise `NotConfiguredError`."""

    @property
    def graph(self) -> Graph: ...

    @property
    def reader(self) -> OwnerReader: ...

    def journal(self) -> Journal: ...

    def dead_letters(self, kind: type[QueueSettings]) -> Queue: ...

    def outputs(self) -> Store: ...

    def snapshot(self) -> "OpenSnapshot": ...


@dataclass
class UserSearch:
    reach: Reach
    user_ids: Sequence[str]
    ownerless: int = 0
    """The set-aside records that it has met, and that could be anybody's."""

    @cached_property
    def wanted(self) -> frozenset[str]:
        return frozenset(self.user_ids)

    @cached_property
    def by_digest(self) -> dict[str, str]:
        return {digest_of(user_id): user_id for user_id in self.user_ids}

    def user_of(self, owner: str | None) -> str | None:
        """The id of a record's owner, if that is one of the users."""
        self.ownerless += not owner
        return self.by_digest.get(owner or "")


class ExportSection(NamedTuple):
    name: str
    places: tuple[str, ...]
    """The labels, relationship types, folders, queues or snapshot tables that it answers for."""
    find: Callable[[UserSearch], Findings]


@dataclass(frozen=True)
class UserStore:
    sections: Sequence[ExportSection]


@dataclass(frozen=True)
class GraphStore(UserStore):
    erase: Callable[[Graph, Sequence[str], bool], Mapping[str, int]]
    """Takes some ids, and whether purchases are ours."""


@dataclass(frozen=True)
class NoteStore(UserStore):
    """Our own nodes. Like the staging store, they are erased by digest and not by id."""

    erase: Callable[[Removal], None]


@dataclass(frozen=True)
class StagingStore(UserStore):
    erase: Callable[[Removal], Counter[str]]
    """The caller holds the staging store's lock."""


@dataclass(frozen=True)
class QueueStore(UserStore):
    """Housekeeping erases it, since reading a queue hides its letters from everybody else."""

    subject: str
    settings: type[QueueSettings]


@dataclass(frozen=True)
class OutputStore(UserStore):
    """Only a build writes there. The next one leaves out whoever its snapshot knows as erased."""
