"""A user's dead letters."""

from functools import partial

from playgraph_dagster.corrections.stores.in_staging import described
from playgraph_dagster.corrections.stores.kinds import (
    ExportSection,
    Findings,
    QueueStore,
    UserSearch,
)
from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.ingestion import dead_letters
from playgraph_dagster.purchases.feeds.settings import PurchaseQueueSettings
from playgraph_dagster.settings import QueueSettings


def _letters(kind: type[QueueSettings], search: UserSearch) -> Findings:
    if not (queue := search.reach.dead_letters(kind)).depth().total:
        return
    if not (listing := dead_letters.peek(queue)).complete:
        raise PlayGraphError(
            f"Only {len(listing.letters):,} of the letters in {queue.url} could be read. If "
            "another reader has the rest, try again. If it holds over "
            f"{dead_letters.MOST_AT_ONCE:,}, redrive or discard some first."
        )
    for letter in listing.letters:
        if user_id := search.user_of(search.reach.reader.of_letter(letter)):
            yield user_id, described(letter.original) | {"id": letter.id, "reason": letter.reason}


def _queue(name: str, subject: str, kind: type[QueueSettings]) -> QueueStore:
    section = ExportSection(name, (kind.variable("dlq_url"),), partial(_letters, kind))
    return QueueStore([section], subject, kind)


PLAY = _queue("dead_letters", "play", QueueSettings)
PURCHASES = _queue("purchase_dead_letters", "purchases", PurchaseQueueSettings)
