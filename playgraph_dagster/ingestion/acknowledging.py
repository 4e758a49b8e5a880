"""The last step of a batch from SQS, after which its messages are gone."""

from collections.abc import Mapping, Sequence

from playgraph_dagster.errors import OutageError
from playgraph_dagster.ingestion import dead_letters
from playgraph_dagster.sources.messages import Message, Refusal
from playgraph_dagster.sources.records import Rejection
from playgraph_dagster.sources.sqs import Queues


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
    unsent = dead_letters.send(queues.dead_letters, list(letters.values()), owners)
    unsent_ids = {refusal.message.id for refusal in unsent}
    not_deleted += queues.main.delete([m for m in rejected if m.id not in unsent_ids])
    if unsent:
        raise OutageError(
            f"{len(unsent)} dead letters could not be sent, so their messages stay in the queue. "
            f"The rest of the batch is done. SQS said: {unsent[0].reason}"
        )
    return not_deleted
