"""The files that keep discarded dead letters, in forms that load once they are mended."""

import secrets
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from playgraph_dagster.clock import utc_now
from playgraph_dagster.ingestion import rejects
from playgraph_dagster.ingestion.dead_letter_format import DeadLetter
from playgraph_dagster.sources import sns
from playgraph_dagster.sources.records import Record, Rejection, Unreadable, as_json
from playgraph_dagster.storage.store import Store

FOLDER = "discarded"
# The underscore keeps it out of a load of the whole folder.
ORIGINALS = "_originals.jsonl"
OF_PURCHASES = LINE_ITEMS, USER_LIST = "purchases.jsonl", "users.txt"


@dataclass(frozen=True)
class MendableFile:
    name: str
    lines: Sequence[str]
    command: str
    """What loads it, without `playgraph` and the path."""


def save(store: Store, letters: Iterable[DeadLetter], files: Iterable[MendableFile]) -> str:
    """Write the files, and the letters exactly as they were, to a new folder. Gives its path."""
    folder = f"{FOLDER}/{utc_now():%Y%m%dT%H%M%S}-{secrets.token_hex(4)}"
    contents = {file.name: file.lines for file in files} | {ORIGINALS: map(_original, letters)}
    for name, lines in contents.items():
        with store.writing(f"{folder}/{name}") as stream:
            for line in lines:
                stream.write(line.encode(errors="backslashreplace"))
    return folder


def of_events(letters: Iterable[DeadLetter]) -> list[MendableFile]:
    return [MendableFile("events.jsonl", list(map(mendable_line, letters)), "ingest")]


def mendable_line(letter: DeadLetter) -> str:
    message = letter.original
    if isinstance(record := sns.unwrap(message), Record):
        return rejects.json_line(Rejection(message.id, letter.reason), record, letter.owner)
    text = message.body
    if attributes := sns.text_attributes(message.attributes):  # One may be the event's type.
        text = as_json(rejects.captured(message.id, text, attributes), ascii_only=False)
    return rejects.json_line(Unreadable(message.id, letter.reason, text), None, letter.owner)


def _original(letter: DeadLetter) -> str:
    message = letter.original
    known = {"id": message.id, "sent_at_ms": message.sent_at_ms, "reason": letter.reason}
    known |= {rejects.OWNER: letter.owner} if letter.owner else {}
    return as_json(known | {"body": message.body, "attributes": message.attributes}) + "\n"
