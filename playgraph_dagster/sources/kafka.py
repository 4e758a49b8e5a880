"""A Kafka topic, read in batches from a consumer group's committed offsets.

Partitions are assigned by hand, and the group only stores offsets. With no membership there is no
rebalance to wait for, and a slow write cannot get the reader evicted.
"""

import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from threading import Lock
from typing import Any, TypeVar

from confluent_kafka import (
    OFFSET_BEGINNING,
    OFFSET_END,
    Consumer,
    KafkaError,
    KafkaException,
    Message,
    TopicCollection,
    TopicPartition,
)
from confluent_kafka.admin import AdminClient
from tenacity import Retrying, retry_if_exception, stop_after_delay, wait_fixed

from playgraph_dagster.errors import OutageError, PlayGraphError
from playgraph_dagster.sources.kafka_offsets import (
    OUR_COMMIT,
    KeptOffsets,
    Log,
    Partition,
    Unread,
    fair_shares,
)
from playgraph_dagster.watchdog import SilenceError, Watchdog

Result = TypeVar("Result")

MAX_BATCH_BYTES = 64 * 1024 * 1024
_GRACE_SECONDS = 1
_FRAMING_HEADER = "__value_schema_id"
_DEFAULT_OPTIONS = {
    "log_level": 0,
    "enable.metrics.push": False,
    # A batch takes only its share of each partition, so what is fetched far ahead is thrown away.
    "queued.min.messages": 10_000,
    "fetch.queue.backoff.ms": 10,
    "fetch.wait.max.ms": 50,
}


_PROTOCOL = "that `security.protocol` in the options is the one that this port speaks"
# If several errors were reported, the first in this list is shown.
_CURES = {
    KafkaError._AUTHENTICATION: "Check the login and `sasl.mechanism` in the options.",
    KafkaError._SSL: f"Check `ssl.ca.location`, and {_PROTOCOL}.",
    KafkaError._RESOLVE: "Check the brokers' names.",
    KafkaError._TRANSPORT: f"Check the address, the network, and {_PROTOCOL}.",
    KafkaError.TOPIC_AUTHORIZATION_FAILED: "Allow this login to describe and read the topic.",
    KafkaError.GROUP_AUTHORIZATION_FAILED: "Allow this login to use the consumer group.",
    KafkaError.UNKNOWN_TOPIC_OR_PART: "Check the topic's name.",
    KafkaError.UNKNOWN_MEMBER_ID: "The consumer group must have no other member.",
}
_NO_ANSWER = (KafkaError._TIMED_OUT, KafkaError._TRANSPORT)


@dataclass(frozen=True, slots=True)
class KafkaRecord:
    position: str
    """`topic/partition/offset`."""
    value: bytes | None
    """With the schema registry's framing in front, even if that came in a header."""
    published_at_ms: int | None


@dataclass
class Reading:
    records: list[KafkaRecord] = field(default_factory=list)
    next_offsets: dict[int, int] = field(default_factory=dict)
    expired_unread: int = 0
    """Offsets that Kafka's retention removed before the group got to them."""
    ahead_of_graph: int = 0
    """Offsets that the group had passed, and that are read again because the graph lacks them."""
    left: int = 0
    """Offsets that were waiting and did not fit."""
    log_id: str = ""
    """Of the log that the offsets belong to."""
    is_replacement: bool = False
    """The graph has read only other logs of this name, so this one was read from its start."""


@dataclass(frozen=True)
class KafkaTopic:
    """Each method ends within `timeout_seconds` and two more, whatever the brokers do."""

    name: str
    brokers: str
    group: str
    options: Mapping[str, object] = field(default_factory=dict, repr=False)
    timeout_seconds: float = 10
    iam_region: str | None = None

    def backlog(self, kept_offsets: KeptOffsets | None = None) -> int:
        """How many offsets are yet to be accounted for. It consumes nothing."""
        unread = self.log().unread(kept_offsets)
        return sum(u.count + u.expired for u in unread.values())

    def read(self, limit: int, kept_offsets: KeptOffsets | None) -> Reading:
        """Up to `limit` of the records that are there now. Reading commits nothing."""
        return self.session(lambda session: session.read_next(kept_offsets, limit))

    def read_on(self, limit: int, offsets: Mapping[int, int]) -> Reading:
        """The same from `offsets`, which an earlier reading gave and nobody has committed yet."""
        return self.session(lambda session: session.read(session.unread_from(offsets), limit))

    def commit(self, next_offsets: Mapping[int, int]) -> None:
        if next_offsets:
            self.session(lambda session: session.commit(next_offsets))

    def log(self) -> Log:
        return self.session(Session.log)

    def oldest_ms(self, unread: Mapping[int, Unread]) -> int | None:
        """When the oldest of the partitions' next records was published."""
        if not (waiting := sum(u.count > 0 for u in unread.values())):
            return None
        records = self.session(lambda session: session.read(unread, waiting)).records
        return min(filter(None, (record.published_at_ms for record in records)), default=None)

    def has_records_since(self, partitions: list[int], at_ms: int) -> bool:
        found = self.session(lambda session: session.offsets_at(partitions, max(at_ms, 0)))
        return any(offset >= 0 for offset in found.values())

    def session(self, work: Callable[["Session"], Result]) -> Result:
        session = Session(self)
        # librdkafka's commit and close have no time limit.
        watchdog = Watchdog("Kafka", self.timeout_seconds + _GRACE_SECONDS)
        try:
            return watchdog.call(lambda: session.run(work))
        except SilenceError:
            problem = session.explain(KafkaError(KafkaError._TIMED_OUT))
        except KafkaException as error:
            problem = session.explain(error.args[0])
        finally:
            watchdog.close(session.close)
        raise OutageError(f"The Kafka topic {self.name} at {self.brokers} {problem}")


class Session:
    """One consumer, whose calls share the topic's time limit."""

    def __init__(self, topic: KafkaTopic) -> None:
        self._topic = topic
        self._deadline = time.monotonic() + topic.timeout_seconds
        self._reported: list[KafkaError] = []
        self._in_use = Lock()
        self._is_open = False

    def run(self, work: Callable[["Session"], Result]) -> Result:
        topic = self._topic
        with self._in_use:
            self._options: dict[str, Any] = {
                **_DEFAULT_OPTIONS,
                **(iam_options(topic.iam_region) if topic.iam_region else {}),
                **topic.options,
                "bootstrap.servers": topic.brokers,
                "allow.auto.create.topics": False,
            }
            self._consumer = Consumer(
                {
                    **self._options,
                    "group.id": topic.group,
                    "enable.auto.commit": False,
                    "enable.partition.eof": True,
                    "auto.offset.reset": "error",
                    "error_cb": self._reported.append,
                }
            )
            self._is_open = True
            try:
                return work(self)
            except KafkaException:
                self._consumer.poll(0)  # Only this calls error_cb.
                raise

    def close(self) -> None:
        with self._in_use:
            if self._is_open:
                self._consumer.close()

    def explain(self, error: KafkaError) -> str:
        is_late = time.monotonic() >= self._deadline
        what = (
            f"gave no usable answer within {self._topic.timeout_seconds:g} s"
            if is_late
            else f"cannot be read as group {self._topic.group}"
        )
        return f"{what}: {cause_and_cure(error, self._reported)}"

    def log(self) -> Log:
        """The ids come first: should the topic be replaced meanwhile, the next look sees that."""
        name = self._topic.name
        cluster_id = self._consumer.list_topics(name, self._seconds_left()).cluster_id
        admin = AdminClient(self._options)  # A consumer does not tell a topic's id.
        asked = admin.describe_topics(TopicCollection([name]), request_timeout=self._seconds_left())
        return Log(f"{cluster_id}:{asked[name].result().topic_id}", self._partitions())

    def _partitions(self) -> list[Partition]:
        name = self._topic.name
        topic = self._consumer.list_topics(name, self._seconds_left()).topics[name]
        if topic.error:
            raise KafkaException(topic.error)
        numbers = list(topic.partitions)
        commits = self._committed([TopicPartition(name, number) for number in numbers])
        lows, highs = (self.offsets_at(numbers, end) for end in (OFFSET_BEGINNING, OFFSET_END))
        return [
            Partition(
                commit.partition,
                lows[commit.partition],
                highs[commit.partition],
                commit.offset if commit.offset >= 0 else None,
                commit.metadata,
            )
            for commit in commits
        ]

    def read_next(self, kept_offsets: KeptOffsets | None, limit: int) -> Reading:
        log = self.log()
        reading = self.read(log.unread(kept_offsets), limit)
        return replace(reading, log_id=log.id, is_replacement=log.replaces_another(kept_offsets))

    def unread_from(self, offsets: Mapping[int, int]) -> dict[int, Unread]:
        moved = (replace(p, committed=offsets.get(p.number)) for p in self._partitions())
        return {p.number: p.unread(None) for p in moved}

    def read(self, unread: Mapping[int, Unread], limit: int) -> Reading:
        """Each partition gets its share, or one with large producer batches would take it all."""
        name = self._topic.name
        reading = Reading(
            next_offsets={p: u.start for p, u in unread.items()},
            expired_unread=sum(u.expired for u in unread.values()),
            ahead_of_graph=sum(u.ahead for u in unread.values()),
        )
        wanted = fair_shares({p: u.count for p, u in unread.items()}, limit)
        bytes_each, sizes = MAX_BATCH_BYTES / max(len(wanted), 1), Counter[int]()
        self._consumer.assign([TopicPartition(name, p, unread[p].start) for p in wanted])
        while wanted and time.monotonic() < self._deadline:
            if (message := self._consumer.poll(0.2)) is None:
                continue
            error, partition = message.error(), message.partition() or 0
            if error and error.code() != KafkaError._PARTITION_EOF:
                raise KafkaException(error)
            if partition not in wanted:
                continue
            # The end of a partition also steps over transaction markers, which take an offset each.
            reading.next_offsets[partition] = (message.offset() or 0) + (not error)
            if not error:
                reading.records.append(record := _as_record(message))
                wanted[partition] -= 1
                sizes[partition] += len(record.value or b"")
            if error or not wanted[partition] or sizes[partition] >= bytes_each:
                del wanted[partition]
                self._consumer.pause([TopicPartition(name, partition)])
        if wanted and not reading.records:
            raise KafkaException(KafkaError(KafkaError._TIMED_OUT, "It gave none of its records"))
        reading.left = sum(max(0, u.end - reading.next_offsets[p]) for p, u in unread.items())
        return reading

    def commit(self, next_offsets: Mapping[int, int]) -> None:
        offsets = [
            TopicPartition(self._topic.name, partition, offset, OUR_COMMIT)
            for partition, offset in next_offsets.items()
        ]
        self._committed(offsets)  # Unlike the commit, it has a time limit, and gives the cause.
        _raise_errors(self._consumer.commit(offsets=offsets, asynchronous=False))

    def _committed(self, partitions: list[TopicPartition]) -> list[TopicPartition]:
        """Just after a broker has started, no broker answers for the group."""
        return Retrying(
            retry=retry_if_exception(_is_coordinator_moving),
            stop=stop_after_delay(self._seconds_left()),
            wait=wait_fixed(0.2),
            reraise=True,
        )(lambda: _raise_errors(self._consumer.committed(partitions, self._seconds_left())))

    def offsets_at(self, numbers: list[int], at_ms: int) -> dict[int, int]:
        """One call to each broker, where watermarks would take one for each partition."""
        asked = [TopicPartition(self._topic.name, number, at_ms) for number in numbers]
        found = _raise_errors(self._consumer.offsets_for_times(asked, self._seconds_left()))
        return {partition.partition: partition.offset for partition in found}

    def _seconds_left(self) -> float:
        return max(self._deadline - time.monotonic(), 0) + 0.01


def iam_options(region: str) -> dict[str, object]:
    """Amazon MSK's IAM login. A client lives for seconds, so one token serves it."""
    from aws_msk_iam_sasl_signer.MSKAuthTokenProvider import generate_auth_token
    from botocore.exceptions import BotoCoreError, ClientError

    try:
        token, expires_at_ms = generate_auth_token(region)
    except (AttributeError, BotoCoreError, ClientError) as error:  # AttributeError: no keys.
        raise PlayGraphError(
            f"Kafka's IAM login needs AWS credentials ({type(error).__name__}). Set AWS_PROFILE, "
            "or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or attach a role."
        ) from None
    return {
        "security.protocol": "SASL_SSL",
        "sasl.mechanism": "OAUTHBEARER",
        "oauth_cb": lambda _: (token, expires_at_ms / 1000),
    }


def cause_and_cure(raised: KafkaError, reported: Sequence[KafkaError]) -> str:
    """A call only says that it got no answer. The reason is among those `reported` to error_cb."""
    errors = [*reported, raised] if raised.code() in _NO_ANSWER else [raised]
    for code, cure in _CURES.items():
        for error in errors:
            if error.code() == code:
                return f"{error.str().rstrip('.')}. {cure}"
    return f"{raised.str()}."


def _as_record(message: Message) -> KafkaRecord:
    position = f"{message.topic()}/{message.partition()}/{message.offset()}"
    value, at_ms = message.value(), message.timestamp()[1]
    framing = dict(message.headers() or ()).get(_FRAMING_HEADER)
    if value is not None and isinstance(framing, bytes):
        value = framing + value
    return KafkaRecord(position, value, at_ms if at_ms > 0 else None)


def _is_coordinator_moving(error: BaseException) -> bool:
    codes = (KafkaError.NOT_COORDINATOR, KafkaError.COORDINATOR_LOAD_IN_PROGRESS)
    return isinstance(error, KafkaException) and error.args[0].code() in codes


def _raise_errors(partitions: list[TopicPartition]) -> list[TopicPartition]:
    for partition in partitions:
        if partition.error:
            raise KafkaException(partition.error)
    return partitions
