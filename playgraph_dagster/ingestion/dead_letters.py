"""Sets messages aside with their reasons, lists them, and sends them back or removes them."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from playgraph_dagster.clock import to_ms, utc_now
from playgraph_dagster.errors import OutageError, PlayGraphError
from playgraph_dagster.ingestion import dead_letter_format
from playgraph_dagster.ingestion.dead_letter_format import DeadLetter
from playgraph_dagster.sources.messages import Message, Refusal
from playgraph_dagster.sources.records import Rejection
from playgraph_dagster.sources.sqs import Queue, Queues

# Paging hides what it has seen, and SQS hides about 120,000 messages at most.
MOST_AT_ONCE = 100_000
_MOST_BYTES_AT_ONCE = 512 * 1024 * 1024
_PAGE = 5_000
# Far below what SQS manages, so that no letter reappears while the rest are being read.
_SLOWEST_LETTERS_PER_SECOND = 100
# Even a long poll can come back empty while letters wait.
_EMPTY_PAGES_DOUBTED = 5


@dataclass
class Redriven:
    sent: int = 0
    refusals: list[Refusal] = field(default_factory=list)
    """Letters that are still in the dead-letter queue."""
    complete: bool = True
    """False if the queue held more than one pass can take, or than SQS handed over."""


@dataclass(frozen=True)
class Listing:
    letters: list[DeadLetter]
    """Oldest first."""
    complete: bool


def send(
    dead_letter_queue: Queue,
    letters: Sequence[tuple[Message, str]],
    owners: Mapping[str, str] | None = None,
) -> list[Refusal]:
    """Set each message aside with its reason. One that comes back refused must not be deleted.

    `owners` are by the message's id.
    """
    labelled = [
        dead_letter_format.labelled(message, reason, (owners or {}).get(message.id))
        for message, reason in letters
    ]
    refused = {id(refusal.message) for refusal in dead_letter_queue.send(labelled)}
    # A message at the queue's size limit has no room for a reason, which follows as a note.
    refusals = []
    for (message, reason), letter in zip(letters, labelled, strict=True):
        if id(letter) in refused:
            note = dead_letter_format.note(message, reason)
            if failed := dead_letter_queue.send([message]) or dead_letter_queue.send([note]):
                refusals.append(Refusal(message, failed[0].reason))
    return refusals


def acknowledge(
    queues: Queues,
    messages: Sequence[Message],
    rejections: Sequence[Rejection],
    owners: Mapping[str, str] | None = None,
) -> list[Refusal]:
    """Delete each message, a rejected one only once its dead letter is sent.

    Returns the deletes that SQS refused. Those messages come back, and change nothing then.
    """
    reasons = {rejection.origin: rejection.reason for rejection in rejections}
    # The good ones go first, so that trouble with the dead letters does not bring them back.
    not_deleted = queues.main.delete([m for m in messages if m.id not in reasons])
    if not reasons:
        return not_deleted

    rejected = [message for message in messages if message.id in reasons]
    letters = {message.id: (message, reasons[message.id]) for message in rejected}
    unsent = send(queues.dead_letters, list(letters.values()), owners)
    unsent_ids = {refusal.message.id for refusal in unsent}
    not_deleted += queues.main.delete([m for m in rejected if m.id not in unsent_ids])
    if unsent:
        raise OutageError(
            f"{len(unsent)} dead letters could not be sent, so their messages stay in the queue. "
            f"The rest of the batch is done. SQS said: {unsent[0].reason}"
        )
    return not_deleted


def peek(dead_letter_queue: Queue, limit: int = MOST_AT_ONCE) -> Listing:
    """The letters, which stay in the queue and are visible again on return."""
    with _held(dead_letter_queue, limit) as (held, complete):
        return Listing(dead_letter_format.read(held.values()), complete)


def redrive(queues: Queues, only_ids: Collection[str] = ()) -> Redriven:
    """Send the letters back as they first arrived, and delete each once it is sent.

    All are taken before any is sent, so one that the stream rejects again is not taken twice.
    """
    with _held(queues.dead_letters, MOST_AT_ONCE) as (held, complete):
        chosen = choose(dead_letter_format.read(held.values()), only_ids, otherwise="sent")
        result = Redriven(complete=complete)
        for start in range(0, len(chosen), _PAGE):
            page = chosen[start : start + _PAGE]
            unsent = queues.main.send([letter.original for letter in page])
            unsent_ids = {refusal.message.id for refusal in unsent}
            sent = [letter.stored for letter in page if letter.stored.id not in unsent_ids]
            result.sent += len(sent)
            result.refusals += unsent + [
                Refusal(kept.message, f"Sent back, but not deleted: {kept.reason}")
                for kept in _delete(queues.dead_letters, sent, held)
            ]
        if complete:
            _delete(queues.dead_letters, dead_letter_format.spent_notes(held.values()), held)
        return result


def choose(
    letters: Sequence[DeadLetter], ids: Collection[str], reason: str = "", *, otherwise: str
) -> list[DeadLetter]:
    """Those with one of the ids, if any are given, whose reason holds `reason` in any case."""
    advice = (
        f"so none was {otherwise}. `playgraph dlq list` shows Play's letters, and "
        "`playgraph dlq list --purchases` the others."
    )
    wanted = set(ids)
    if unknown := wanted - {id for letter in letters for id in (letter.id, letter.stored.id)}:
        raise PlayGraphError(f"No dead letter has the id {', '.join(sorted(unknown))}, {advice}")
    chosen = [
        letter
        for letter in letters
        if (not wanted or letter.id in wanted or letter.stored.id in wanted)
        and reason.casefold() in letter.reason.casefold()
    ]
    if reason and not chosen:
        among = " with such an id" if wanted else ""
        raise PlayGraphError(f"No dead letter{among} has {reason!r} in its reason, {advice}")
    return chosen


def remove(
    dead_letter_queue: Queue, ids: Collection[str], save: Callable[[list[DeadLetter]], None]
) -> set[str]:
    """Delete these letters once `save` has returned. Gives the ids of those that are gone."""
    with _held(dead_letter_queue, MOST_AT_ONCE) as (held, complete):
        wanted = set(ids)
        letters = [one for one in dead_letter_format.read(held.values()) if one.stored.id in wanted]
        if letters:
            save(letters)
            _delete(dead_letter_queue, [letter.stored for letter in letters], held)
        if complete:
            _delete(dead_letter_queue, dead_letter_format.spent_notes(held.values()), held)
        return {letter.stored.id for letter in letters} - held.keys()


def purge(
    dead_letter_queue: Queue, pick: Callable[[list[DeadLetter]], Iterable[DeadLetter]]
) -> int:
    """Delete the letters that `pick` gives, unsaved, and count them."""
    with _held(dead_letter_queue, MOST_AT_ONCE) as (held, complete):
        picked = [letter.stored for letter in pick(dead_letter_format.read(held.values()))]
        if refusals := _delete(dead_letter_queue, picked, held):
            raise OutageError(
                f"{len(refusals)} dead letters could not be deleted. SQS said: {refusals[0].reason}"
            )
        if complete:
            _delete(dead_letter_queue, dead_letter_format.spent_notes(held.values()), held)
        return len(picked)


def _delete(queue: Queue, messages: list[Message], held: dict[str, Message]) -> list[Refusal]:
    refusals = queue.delete(messages)
    for gone in {message.id for message in messages} - {r.message.id for r in refusals}:
        del held[gone]
    return refusals


@contextmanager
def _held(queue: Queue, limit: int) -> Iterator[tuple[dict[str, Message], bool]]:
    """Hide the queue's messages, by id, and hand back those still in the mapping afterwards."""
    started_ms = to_ms(utc_now())
    expected = queue.depth().total
    hidden_seconds = 30 + min(expected, limit) // _SLOWEST_LETTERS_PER_SECOND
    held: dict[str, Message] = {}
    held_bytes = empty_pages = 0
    complete = False
    try:
        while not complete and len(held) < limit and held_bytes < _MOST_BYTES_AT_ONCE:
            page = queue.receive(min(_PAGE, limit - len(held)), 5, hidden_seconds)
            new = [message for message in page if message.id not in held]
            held.update((message.id, message) for message in page)
            held_bytes += sum(message.size for message in new)
            # Letters that keep arriving must not keep this going.
            if all((message.sent_at_ms or 0) > started_ms for message in new):
                # The depth is asked again because the first may have counted deleted letters.
                complete = len(held) >= expected or len(held) >= queue.depth().total
                empty_pages += 1
                if empty_pages == _EMPTY_PAGES_DOUBTED:
                    break
            else:
                empty_pages = 0
        yield held, complete
    finally:
        with suppress(PlayGraphError):  # They reappear by themselves, only later.
            queue.set_visibility(list(held.values()), 0)
