"""Where to read each partition from, and how much of it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

KeptOffsets = Mapping[str, Mapping[int, int]]
"""The graph's copies of the offsets, by `Log.id` and partition."""
UNKNOWN_LOG = ""
"""Stands for the id of a copy that was stored without one."""

# The metadata of our commits. The second says that the graph's copy was stored with its log's id.
_OLDER_COMMIT = "playgraph"
OUR_COMMIT = "playgraph/2"


@dataclass(frozen=True)
class Unread:
    start: int
    end: int
    expired: int
    """Offsets that Kafka's retention removed before they were read."""
    ahead: int
    """Offsets that the group has passed and the graph lacks."""

    @property
    def count(self) -> int:
        return self.end - self.start


@dataclass(frozen=True)
class Partition:
    number: int
    low: int
    high: int
    committed: int | None
    commit_metadata: str | None = None

    def unread(self, kept_offsets: Mapping[int, int] | None) -> Unread:
        """From the earlier of the two offsets. Replays are harmless, and a skip loses records."""
        kept = (kept_offsets or {}).get(self.number)
        # We write the graph's copy before we commit, so this graph has lost those records.
        is_ours = self.commit_metadata in (_OLDER_COMMIT, OUR_COMMIT)
        if kept is None and kept_offsets is not None and is_ours:
            kept = self.low
        # An offset past the end belongs to records that are gone, and others may take their place.
        known = [o if o <= self.high else self.low for o in (self.committed, kept) if o is not None]
        start = min(known, default=self.low)
        ahead = 0 if self.committed is None else known[0] - start
        return Unread(max(start, self.low), self.high, max(0, self.low - start), ahead)


@dataclass(frozen=True)
class Log:
    """One topic on one cluster. A recreated topic is another log, with other offsets."""

    id: str
    """The cluster's id and the topic's."""
    partitions: list[Partition]

    def replaces_another(self, kept: KeptOffsets | None) -> bool:
        """The topic was recreated, or the brokers are another cluster's."""
        return kept is not None and self.id not in kept and bool(kept.keys() - {UNKNOWN_LOG})

    def unread(self, kept: KeptOffsets | None) -> dict[int, Unread]:
        """With `None`, the group's offsets alone count."""
        if self.replaces_another(kept):
            return {p.number: replace(p, committed=None).unread(None) for p in self.partitions}
        offsets = None if kept is None else self._own(kept)
        return {p.number: p.unread(offsets) for p in self.partitions}

    def _own(self, kept: KeptOffsets) -> Mapping[int, int]:
        if self.id in kept:
            return kept[self.id]
        older = kept.get(UNKNOWN_LOG, {})
        if all(self._is_of_this_log(number, offset) for number, offset in older.items()):
            return older
        return {p.number: min(p.low, older.get(p.number, p.low)) for p in self.partitions}

    def _is_of_this_log(self, number: int, offset: int) -> bool:
        """Kafka deletes a group's offsets with their topic, so an older commit proves it."""
        return any(
            p.committed is not None and p.commit_metadata != OUR_COMMIT and offset <= p.high
            for p in self.partitions
            if p.number == number
        )


def fair_shares(waiting: Mapping[int, int], limit: int) -> dict[int, int]:
    """Equal parts of `limit`, with what a short partition leaves going to the longer ones."""
    shares, left = {}, limit
    for place, partition in enumerate(sorted(waiting, key=waiting.__getitem__)):
        shares[partition] = min(waiting[partition], left // (len(waiting) - place))
        left -= shares[partition]
    return {partition: share for partition, share in shares.items() if share}
