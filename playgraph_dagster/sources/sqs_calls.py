"""Many SQS calls at once, since one call takes or gives at most ten messages.

A batch call may fail for some of its entries under HTTP 200. Receiving makes one call at a time
while the queue is idle, and many behind a backlog.
"""

import logging
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import Any

from botocore.exceptions import ClientError
from tenacity import retry, retry_if_result, stop_after_attempt, wait_chain, wait_fixed

from playgraph_dagster.clock import to_ms, utc_now
from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.sources.aws import error_code
from playgraph_dagster.sources.messages import Message, Refusal

MESSAGES_PER_CALL = 10
# At 50 ms a call, this many at once move 6,400 messages a second.
CONCURRENT_CALLS = 32
MAX_MESSAGE_BYTES = 1024 * 1024
"""The limit on one message, and on all the messages of one call together."""

_RETRY_PAUSES_SECONDS = (0.05, 0.25, 1.0)
# One entry can cause these, yet they fail the whole call.
_ENTRY_ERROR_CODES = frozenset(
    {
        "BatchRequestTooLong",
        "InvalidAttributeName",
        "InvalidAttributeValue",
        "InvalidMessageContents",
        "InvalidParameterValue",
        "MissingParameter",
        "ReceiptHandleIsInvalid",
    }
)

# A long poll returns at the first message, so without a pause a trickle costs a call for each.
_TRICKLE_PAUSE_SECONDS = 0.1
# For the same reason, surplus calls bring a message or two each at the cost of a full one.
_WIDENING_PER_ANSWER = 0.25
# SQS may answer short however much waits. The age of what it sends tells a backlog from a trickle.
_BACKLOG_AGE_SECONDS = 1
# Older than two ticks: a full batch now matters more than a prompt one.
_FAR_BEHIND_SECONDS = 10

_log = logging.getLogger(__name__)

BatchCall = Callable[[Sequence[Message]], Mapping[str, Any]]
"""Makes one call, in which each entry's `Id` is its position."""


def call_for_all(call: BatchCall, batches: Sequence[Sequence[Message]]) -> list[Refusal]:
    if len(batches) == 1:
        return _call_with_retries(call, batches[0])
    # The first error cancels the calls that have not started, so an outage is reported quickly.
    with ThreadPoolExecutor(CONCURRENT_CALLS, "sqs") as pool:
        answers = pool.map(lambda batch: _call_with_retries(call, batch), batches)
        return [refusal for refusals in answers for refusal in refusals]


def _call_with_retries(call: BatchCall, batch: Sequence[Message]) -> list[Refusal]:
    refusals: list[Refusal] = []

    @retry(
        retry=retry_if_result(bool),
        wait=wait_chain(*map(wait_fixed, _RETRY_PAUSES_SECONDS)),
        stop=stop_after_attempt(len(_RETRY_PAUSES_SECONDS) + 1),
        retry_error_callback=lambda state: state.outcome and state.outcome.result(),
    )
    def attempt() -> list[Refusal]:
        """Returns the entries that SQS failed through its own fault."""
        nonlocal batch
        try:
            failures = call(batch).get("Failed", [])
        except ClientError as error:
            if error_code(error) not in _ENTRY_ERROR_CODES:
                raise
            if len(batch) == 1:
                refusals.append(Refusal(batch[0], _reason(error.response["Error"])))
            else:
                refusals.extend(r for one in batch for r in _call_with_retries(call, [one]))
            return []
        worth_retrying: list[Refusal] = []
        for failure in failures:
            refusal = Refusal(batch[int(failure["Id"])], _reason(failure))
            (refusals if failure.get("SenderFault") else worth_retrying).append(refusal)
        batch = [refusal.message for refusal in worth_retrying]
        return worth_retrying

    still_failing = attempt()
    return refusals + still_failing


def _reason(failure: Mapping[str, object]) -> str:
    return ": ".join(str(failure[part]) for part in ("Code", "Message") if failure.get(part))


class Gatherer:
    def __init__(self) -> None:
        self._width = 1.0
        """How many calls run at once. A batch starts as wide as the one before it ended."""

    def gather(
        self,
        poll: Callable[[int], list[Message]],
        limit: int,
        seconds: float,
        max_bytes: int,
        overtime_seconds: float = 0,
    ) -> list[Message]:
        """Waits for every call, since the messages of an abandoned one would stay hidden."""
        started, allowed = time.monotonic(), seconds
        received: list[Message] = []
        received_bytes = 0
        failure: PlayGraphError | None = None
        asked: dict[Future[list[Message]], int] = {}
        width = self._width
        with ThreadPoolExecutor(CONCURRENT_CALLS, "sqs-receive") as pool:
            while True:
                room = limit - len(received) - sum(asked.values())
                while len(asked) < int(width) and room > 0:
                    count = min(room, MESSAGES_PER_CALL)
                    asked[pool.submit(poll, count)] = count
                    room -= count
                if not asked:
                    break
                last_answer: list[Message] = []
                for call in wait(asked, return_when=FIRST_COMPLETED).done:
                    count = asked.pop(call)
                    try:
                        answer = call.result()
                    except PlayGraphError as error:
                        failure, answer = error, []
                    received += answer
                    received_bytes += sum(message.size for message in answer)
                    last_answer = answer or last_answer
                    age = _age_seconds(answer)
                    if answer:
                        allowed = seconds + (overtime_seconds if age > _FAR_BEHIND_SECONDS else 0)
                    if len(answer) == count or age > _BACKLOG_AGE_SECONDS:
                        width = min(max(1, width + _WIDENING_PER_ANSWER), CONCURRENT_CALLS)
                    else:
                        width = max(0, min(width - 1, len(asked)))
                if received_bytes:
                    width = min(width, _calls_that_fit(len(received), received_bytes, max_bytes))
                if failure or received_bytes >= max_bytes or time.monotonic() >= started + allowed:
                    limit = 0
                elif last_answer and not asked and width < 1:
                    # Only an empty long poll shows that the queue is dry; a short answer does not.
                    time.sleep(_TRICKLE_PAUSE_SECONDS)
                    width = 1
        self._width = max(1, width)
        if failure and not received:
            raise failure
        if failure:
            _log.warning("Receiving stopped early, with %d messages. %s", len(received), failure)
        return received


def _age_seconds(answer: list[Message]) -> float:
    """Of its oldest message."""
    now_ms = to_ms(utc_now())
    return max((now_ms - (message.sent_at_ms or 0) for message in answer), default=0) / 1000


def _calls_that_fit(count: int, size: int, max_bytes: int) -> int:
    return max(1, (max_bytes - size) * count // (size * MESSAGES_PER_CALL))
