"""ElasticMQ, which speaks SQS, with the queues of Play and purchases and their dead letters."""

import json
from typing import Any

from playgraph_dagster.local.isolation import STAY_ON_THIS_MACHINE
from playgraph_dagster.local.java import java_command
from playgraph_dagster.local.server import HOST, Server

ARTIFACT = "org.elasticmq:elasticmq-server_2.13:1.7.1"
QUEUE = "play-events"
DEAD_LETTER_QUEUE = "play-events-dlq"
PURCHASE_QUEUE = "purchase-requests"

_ACCOUNT = "000000000000"
_RECEIVE_LIMIT = 1000
_PLAIN_HEADERS = {"modeled-header-parsing": False, "illegal-header-warnings": False}


class ElasticMq(Server):
    name = "queue"
    title = "The SQS queue"
    for_benchmarks = False
    """Then it keeps messages in memory only, and compiles itself for thousands a second."""

    @property
    def address(self) -> str:
        return f"http://{HOST}:{self.port}"

    def prepare(self) -> list[str]:
        (self.folder / "elasticmq.json").write_text(json.dumps(self._configuration(), indent=2))
        return [
            *java_command(ARTIFACT, heap_mb=1024, light=self.light or not self.for_benchmarks),
            "-Dconfig.file=elasticmq.json",
            "org.elasticmq.server.Main",
        ]

    def is_ready(self) -> bool:
        # The port opens before the queues and their stored messages are back.
        return b") started in " in self.process.log.read_bytes()

    def environment(self) -> dict[str, str]:
        return {
            "PLAYGRAPH_QUEUE_URL": f"{self.address}/{_ACCOUNT}/{QUEUE}",
            "PLAYGRAPH_DLQ_URL": f"{self.address}/{_ACCOUNT}/{DEAD_LETTER_QUEUE}",
            "PLAYGRAPH_PURCHASE_QUEUE_URL": f"{self.address}/{_ACCOUNT}/{PURCHASE_QUEUE}",
            "PLAYGRAPH_PURCHASE_DLQ_URL": f"{self.address}/{_ACCOUNT}/{PURCHASE_QUEUE}-dlq",
            "AWS_ENDPOINT_URL": self.address,
            **{name: v for name, v in STAY_ON_THIS_MACHINE.items() if name.startswith("AWS_")},
        }

    def _configuration(self) -> dict[str, Any]:
        queues: dict[str, object] = {}
        for name in (QUEUE, PURCHASE_QUEUE):
            redrive = {"name": f"{name}-dlq", "maxReceiveCount": _RECEIVE_LIMIT}
            queues |= {name: {"deadLettersQueue": redrive}, f"{name}-dlq": {}}
        return {
            "node-address": {"host": HOST, "port": self.port},
            "rest-sqs": {"bind-hostname": HOST, "bind-port": self.port},
            # Its HTTP server cannot parse two of boto3's headers, and would log each failure.
            "pekko": {"http": {"server": {"parsing": _PLAIN_HEADERS}}},
            "rest-stats": {"enabled": False},
            "aws": {"region": STAY_ON_THIS_MACHINE["AWS_DEFAULT_REGION"], "accountId": _ACCOUNT},
            "queues": queues,
            "messages-storage": {
                "enabled": not (self.light or self.for_benchmarks),
                "uri": "jdbc:h2:./messages",
            },
        }
