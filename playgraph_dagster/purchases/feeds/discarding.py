"""Discarded dead letters of purchases: Kafka's records as line items, requests as a user list."""

import csv
import io
from base64 import b64decode
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cache
from typing import Any

from playgraph_dagster.ingestion import rejects
from playgraph_dagster.ingestion.dead_letter_format import DeadLetter
from playgraph_dagster.ingestion.discarding import (
    LINE_ITEMS,
    USER_LIST,
    MendableFile,
    mendable_line,
)
from playgraph_dagster.ingestion.fields import FieldError
from playgraph_dagster.purchases.feeds import load_requests, receipts
from playgraph_dagster.purchases.feeds.settings import Feed, KafkaSettings
from playgraph_dagster.purchases.feeds.stream import KAFKA_RECORD
from playgraph_dagster.purchases.models import MATCHER
from playgraph_dagster.sources import sns
from playgraph_dagster.sources.records import Record, Rejection


class LetterReader:
    """Reads the letters of purchases as the feeds would."""

    def __init__(self, settings: Callable[[], KafkaSettings]) -> None:
        self._decoder_for = cache(lambda feed: receipts.decoder_for(feed, settings()))

    def knows(self, letter: Record) -> bool:
        return letter.fields.get("type") in (KAFKA_RECORD, load_requests.LOAD_REQUEST)

    def user_of(self, record: Record) -> object:
        """The user field of a Kafka record, a request or a line item."""
        return MATCHER.match(self.receipt_in(record) or record.fields).values.get("user_id")

    def receipt_in(self, letter: Record) -> dict[str, Any]:
        """Empty, unless it holds a Kafka record that decodes."""
        if letter.fields.get("type") != KAFKA_RECORD:
            return {}
        try:
            feed, value = Feed(str(letter.fields["feed"])), b64decode(str(letter.fields["value"]))
            return receipts.decode(value, feed, self._decoder_for(feed))[0]
        except (KeyError, ValueError):
            return {}


def of_purchases(letters: Iterable[DeadLetter], settings: KafkaSettings) -> list[MendableFile]:
    reader = LetterReader(lambda: settings)
    lines: list[str] = []
    requests: list[tuple[Record, DeadLetter]] = []
    for letter in letters:
        record = sns.unwrap(letter.original)
        if isinstance(record, Record) and record.fields.get("type") == load_requests.LOAD_REQUEST:
            requests.append((record, letter))
        elif isinstance(record, Record) and (items := _line_items(record, reader)):
            rejection = Rejection(record.origin, letter.reason)
            lines += (rejects.json_line(rejection, item, letter.owner) for item in items)
        else:
            lines.append(mendable_line(letter))
    files = [MendableFile(LINE_ITEMS, lines, "purchases ingest")] if lines else []
    return [*files, _user_list(requests)] if requests else files


def _line_items(letter: Record, reader: LetterReader) -> list[Record]:
    receipt = reader.receipt_in(letter)
    times = (receipt.get("purchase_date"), receipt.get("scan_date"))
    shared = {
        "user_id": receipt.get("user_id"),
        "receipt_id": receipt.get("id"),
        "timestamp": next((t for t in times if t and t not in receipts.ZERO_TIMES), None),
        "store_name": receipt.get("store_name"),
        "zip": receipt.get("zip"),
    }
    # An item's description stays out: from a file it would become the product's name.
    return [
        Record(letter.origin, {**shared, "product_id": item["fido"]})
        for item in receipt.get("items", ())
        if item.get("fido")
    ]


def _user_list(requests: Sequence[tuple[Record, DeadLetter]]) -> MendableFile:
    """Not named `.csv`: `enqueue` reads ids as they stand, so none is escaped for a spreadsheet."""
    text, longest = io.StringIO(), 0
    table = csv.writer(text, lineterminator="\n")
    table.writerow(["user_id", "lookback_days", "reason", rejects.OWNER])
    for request, letter in requests:
        days = request.fields.get("lookback_days", load_requests.DEFAULT_LOOKBACK_DAYS)
        reason = " ".join(letter.reason.split())
        table.writerow([request.fields.get("user_id"), days, reason, letter.owner])
        with suppress(FieldError):
            longest = max(longest, load_requests.lookback_of(request))
    command = f"purchases enqueue --lookback-days {longest or load_requests.DEFAULT_LOOKBACK_DAYS}"
    return MendableFile(USER_LIST, [text.getvalue()], command)
