"""What the stream needs on AWS, as the parameters of AWS's own API. Nothing here makes a call."""

import hashlib
import math
import re
from dataclasses import dataclass
from typing import Any

from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.operations.event_filter import EventFilter
from playgraph_dagster.operations.topics import Topic

RETENTION_SECONDS = 14 * 24 * 3600  # The most that SQS allows.
# We set bad messages aside ourselves, so SQS's own limit would mostly catch an outage's victims.
RECEIVE_LIMIT = 1_000
# Full loads are asked for by the thousand, and may rightly wait for hours.
_PURCHASE_AGE_SECONDS = 24 * 3600
_FEWEST_PERIODS = 3
_MOST_PERIODS = 7 * 24  # An alarm looks back a week at most.

Parameters = dict[str, Any]


@dataclass(frozen=True)
class Plan:
    topic: Topic
    queue_name: str
    region: str
    account: str
    max_age_seconds: int
    alert_topic: Topic | None = None
    purchase_queues: tuple[str, str] | None = None
    """The names of the purchase queue and its dead-letter queue."""
    filters_by_attribute: bool = False

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[A-Za-z0-9_-]{1,76}", self.queue_name):
            raise PlayGraphError(
                "--name takes up to 76 letters, digits, hyphens and underscores. "
                "The queue is a standard one, so its name cannot end in .fifo."
            )
        names = [*{self.undelivered_name, self.dlq_name}, self.queue_name]
        names += self.purchase_queues or ()
        if wrong := [name for name in names if not re.fullmatch(r"[A-Za-z0-9_-]{1,80}", name)]:
            raise PlayGraphError(
                f"{wrong[0]!r} cannot name a queue: use up to 80 letters, digits, hyphens and "
                "underscores. Shorten --name, or give --purchase-queue and --purchase-dlq."
            )
        if len(set(names)) < len(names):
            raise PlayGraphError("Two of the queues have the same name. Give each its own.")
        if not re.fullmatch(r"[0-9]{12}", self.account):
            raise PlayGraphError("--account takes the twelve digits of an AWS account.")
        if not re.fullmatch(r"[a-z]+(-[a-z]+)+-[0-9]+", self.region):
            raise PlayGraphError("--region takes a region such as us-east-1.")
        if self.alert_topic and self.alert_topic.region != self.region:
            raise PlayGraphError(
                f"A CloudWatch alarm notifies only its own region. Use an alert topic in "
                f"{self.region}."
            )
        if self.alert_topic == self.topic:
            raise PlayGraphError("The alert topic is the event topic. Give alerts their own.")

    @property
    def dlq_name(self) -> str:
        return f"{self.queue_name}-dlq"

    @property
    def undelivered_name(self) -> str:
        """SNS wants a subscription's dead-letter queue in the topic's own region."""
        is_near = self.region == self.topic.region
        return self.dlq_name if is_near else f"{self.queue_name}-undelivered"

    def region_of(self, name: str) -> str:
        return self.topic.region if name == self.undelivered_name else self.region

    def queue_arn(self, name: str) -> str:
        return f"arn:{self.topic.partition}:sqs:{self.region_of(name)}:{self.account}:{name}"

    def queues(self) -> dict[str, Parameters]:
        """Attributes by queue name, a dead-letter queue before the one that refers to it."""
        kept = {"MessageRetentionPeriod": str(RETENTION_SECONDS)}
        fed = (self.undelivered_name, self.dlq_name, self.queue_name)
        queues: dict[str, Parameters] = {n: {**kept, "Policy": self._policy(n)} for n in fed}
        queues[self.queue_name] |= self._redrive_to(self.dlq_name)
        if self.purchase_queues:
            main, dead = self.purchase_queues
            queues |= {dead: kept, main: kept | self._redrive_to(dead)}
        return queues

    def subscription(self) -> Parameters:
        policy = EventFilter({}).mended(self.filters_by_attribute).policy
        # Delivery keeps SNS's envelope, which has the publish time. Raw delivery would also
        # discard any event with more than ten attributes.
        return {
            "TopicArn": self.topic.arn,
            "Protocol": "sqs",
            "Endpoint": self.queue_arn(self.queue_name),
            "Attributes": {
                **({"FilterPolicy": policy} if policy else {}),
                "RedrivePolicy": {"deadLetterTargetArn": self.queue_arn(self.undelivered_name)},
            },
        }

    def alarms(self) -> list[Parameters]:
        queues = (self.queue_name, self.dlq_name)
        alarms = self._alarms("Play events", *queues, self.max_age_seconds, "`playgraph dlq list`")
        if self.purchase_queues:
            listing = "`playgraph dlq list --purchases`"
            alarms += self._alarms(
                "Purchase messages", *self.purchase_queues, _PURCHASE_AGE_SECONDS, listing
            )
        return alarms

    def document(self) -> Parameters:
        return {
            "Region": self.region,
            "Queues": [
                {"QueueName": name, "Region": self.region_of(name), "Attributes": attributes}
                for name, attributes in self.queues().items()
            ],
            "Subscription": self.subscription(),
            "Alarms": self.alarms(),
        }

    def _redrive_to(self, name: str) -> Parameters:
        policy = {"deadLetterTargetArn": self.queue_arn(name), "maxReceiveCount": RECEIVE_LIMIT}
        return {"RedrivePolicy": policy}

    def _policy(self, name: str) -> Parameters:
        statement = {
            # One id per topic, so that subscribing a second topic does not shut out the first.
            "Sid": f"PlayGraph{hashlib.sha256(self.topic.arn.encode()).hexdigest()[:12]}",
            "Effect": "Allow",
            "Principal": {"Service": "sns.amazonaws.com"},
            "Action": "sqs:SendMessage",
            "Resource": self.queue_arn(name),
            "Condition": {"ArnEquals": {"aws:SourceArn": self.topic.arn}},
        }
        return {"Version": "2012-10-17", "Statement": [statement]}

    def _alarms(
        self, what: str, queue: str, dlq: str, max_age_seconds: int, listing: str
    ) -> list[Parameters]:
        return [
            self._alarm(
                f"{queue}-oldest-message",
                f"{what} are waiting too long. Run `playgraph status` and `playgraph doctor`.",
                _above(queue, "ApproximateAgeOfOldestMessage", max_age_seconds),
            ),
            self._alarm(
                f"{queue}-stalled",
                f"{what} wait, and none gets done. Run `playgraph status` and `playgraph doctor`.",
                _stalled(queue, max_age_seconds),
            ),
            self._alarm(
                f"{queue}-dead-letters",
                f"{what} were set aside, and expire in 14 days. Run {listing}.",
                _above(dlq, "ApproximateNumberOfMessagesVisible", 0),
            ),
        ]

    def _alarm(self, name: str, advice: str, condition: Parameters) -> Parameters:
        actions = [self.alert_topic.arn] if self.alert_topic else []
        return {
            "AlarmName": name,
            "AlarmDescription": advice,
            **condition,
            "ComparisonOperator": "GreaterThanThreshold",
            # SQS stops reporting on a queue that has been empty for six hours.
            "TreatMissingData": "notBreaching",
            "AlarmActions": actions,
            "OKActions": actions,
        }


def _above(queue: str, metric: str, limit: int) -> Parameters:
    timing = {"Statistic": "Maximum", "Period": 60, "EvaluationPeriods": _FEWEST_PERIODS}
    return {**_metric(queue, metric), **timing, "Threshold": limit}


def _stalled(queue: str, seconds: int) -> Parameters:
    """SQS leaves a message out of the oldest one's age once it has been received three times."""
    period = 60 if seconds <= 3600 else 3600
    periods = min(max(math.ceil(seconds / period), _FEWEST_PERIODS), _MOST_PERIODS)
    inputs = [
        {
            "Id": name,
            "MetricStat": {"Metric": _metric(queue, metric), "Period": period, "Stat": statistic},
            "ReturnData": False,
        }
        for name, metric, statistic in (
            ("waiting", "ApproximateNumberOfMessagesVisible", "Maximum"),
            ("hidden", "ApproximateNumberOfMessagesNotVisible", "Maximum"),
            ("deleted", "NumberOfMessagesDeleted", "Sum"),
        )
    ]
    stalled = {"Id": "stalled", "Expression": "IF(FILL(deleted, 0) == 0, waiting + hidden, 0)"}
    metrics = [*inputs, {**stalled, "ReturnData": True}]
    return {"Metrics": metrics, "EvaluationPeriods": periods, "Threshold": 0}


def _metric(queue: str, name: str) -> Parameters:
    dimensions = [{"Name": "QueueName", "Value": queue}]
    return {"Namespace": "AWS/SQS", "MetricName": name, "Dimensions": dimensions}
