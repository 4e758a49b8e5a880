"""Requests for a full load. The answered ones are kept, so that a restore can ask again."""

import json
import secrets
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta

from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.ingestion import staged_batches
from playgraph_dagster.ingestion.fields import parse_incoming_id, parse_whole_number
from playgraph_dagster.sources import sns
from playgraph_dagster.sources.messages import Message
from playgraph_dagster.sources.records import Record
from playgraph_dagster.sources.sqs import Queue
from playgraph_dagster.storage.staging import BATCH_FILE
from playgraph_dagster.storage.store import Store

LOAD_REQUEST = "user_load_request"
DEFAULT_LOOKBACK_DAYS = 365
MAX_LOOKBACK_DAYS = 36_500
FOLDER = "full-loads"

# Longer than any older snapshot is kept.
_KEPT_FOR = timedelta(days=15)
# A request is kept after its purchases are written, so this only covers clocks that disagree.
_OVERLAP = timedelta(minutes=10)


def request(user_id: str, lookback_days: int) -> Message:
    fields = {"type": LOAD_REQUEST, "user_id": user_id, "lookback_days": lookback_days}
    return Message(json.dumps(fields))


def lookback_of(request: Record) -> int:
    days = request.fields.get("lookback_days", DEFAULT_LOOKBACK_DAYS)
    return parse_whole_number(days, 1, MAX_LOOKBACK_DAYS)


def keep(staging: Store, requests: Sequence[Message], now: datetime) -> None:
    if requests:
        path = f"{FOLDER}/{now:%Y%m%dT%H%M%S}-{secrets.token_hex(6)}.batch"
        staging.write(path, staged_batches.packed(requests))


def answered_since(staging: Store, moment: datetime) -> list[str]:
    return [path for path, at in _files(staging) if at >= moment - _OVERLAP]


def send_again(
    staging: Store, paths: Sequence[str], queue: Queue, now: datetime, problems: list[str]
) -> int:
    """Returns how many were sent. Each reaches back to the day that it did at the time."""
    sent = 0
    for path in paths:
        try:
            kept = staged_batches.unpacked(staging.read(path) or b"", path)
        except PlayGraphError:
            problems.append(
                f"{staging.address(path)} is damaged, so up to 200 full loads were not asked for "
                "again. Ask with `playgraph purchases enqueue FILE`."
            )
            continue
        days = (now - _answered_at(path)).days + 1
        requests = [_reaching_back(message, max(days, 0)) for message in kept]
        if refusals := queue.send(requests):
            raise PlayGraphError(f"{refusals[0].reason} Run the restore again.")
        sent += len(requests)
    return sent


def prune(staging: Store, snapshot_taken_at: datetime) -> None:
    staging.delete([path for path, at in _files(staging) if at < snapshot_taken_at - _KEPT_FOR])


def _reaching_back(message: Message, more_days: int) -> Message:
    record = sns.unwrap(message)
    if not isinstance(record, Record) or record.fields.get("type") != LOAD_REQUEST:
        return message  # A Kafka record that came back from the dead letters.
    days = min(lookback_of(record) + more_days, MAX_LOOKBACK_DAYS)
    return request(parse_incoming_id(record.fields["user_id"]), days)


def _files(staging: Store) -> Iterator[tuple[str, datetime]]:
    for file in staging.files(FOLDER):
        if BATCH_FILE.fullmatch(file.path.removeprefix(f"{FOLDER}/")) and file.path.endswith(
            ".batch"
        ):
            yield file.path, _answered_at(file.path)


def _answered_at(path: str) -> datetime:
    """By its name, because an erasure rewrites the file."""
    return datetime.fromisoformat(path.rpartition("/")[2].partition("-")[0]).replace(tzinfo=UTC)
