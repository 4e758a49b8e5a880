"""Kafka as one KRaft node, with the two topics of purchases."""

import subprocess

from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.local.java import java_command
from playgraph_dagster.local.server import HOST, Server

ARTIFACT = "org.apache.kafka:kafka_2.13:4.4.0"
TOPICS = ("factoid-stream", "receipt-events")

_CLUSTER_ID = "cGxheWdyYXBoLWxvY2FsIQ"
_PARTITIONS = 3


class Kafka(Server):
    name = "kafka"
    title = "Kafka"
    optional = True
    port_count = 2

    def prepare(self) -> list[str]:
        java = java_command(ARTIFACT, heap_mb=512, light=True)
        lines = (f"{key}={value}\n" for key, value in self._configuration().items())
        (self.folder / "server.properties").write_text("".join(lines))
        if not (self.folder / "data" / "meta.properties").exists():
            tool = [
                "kafka.tools.StorageTool",
                "format",
                "-t",
                _CLUSTER_ID,
                "-c",
                "server.properties",
            ]
            done = subprocess.run(java + tool, cwd=self.folder, capture_output=True, text=True)
            if done.returncode:
                raise PlayGraphError(f"Kafka could not format its storage. {done.stderr}")
        return [*java, "kafka.Kafka", "server.properties"]

    def is_ready(self) -> bool:
        if not super().is_ready():
            return False
        from confluent_kafka import KafkaException, Producer

        # A producer's question about a topic creates it.
        client = Producer({"bootstrap.servers": self.address, "log_level": 0})
        try:
            return all(client.list_topics(name, 5).topics[name].partitions for name in TOPICS)
        except KafkaException:
            return False

    def environment(self) -> dict[str, str]:
        return {
            "PLAYGRAPH_KAFKA_FACTOID_BROKERS": self.address,
            "PLAYGRAPH_KAFKA_RECEIPT_BROKERS": self.address,
            # Whoever starts the local Kafka wants it read into the local graph.
            "PLAYGRAPH_OWNS_PURCHASES": "true",
        }

    def _configuration(self) -> dict[str, object]:
        controller = f"{HOST}:{self.ports[1]}"
        return {
            "process.roles": "broker,controller",
            "node.id": 1,
            "controller.quorum.voters": f"1@{controller}",
            "controller.listener.names": "CONTROLLER",
            "listeners": f"PLAINTEXT://{self.address},CONTROLLER://{controller}",
            "advertised.listeners": f"PLAINTEXT://{self.address}",
            "log.dirs": "data",
            "num.partitions": _PARTITIONS,
            "offsets.topic.num.partitions": 1,
            "offsets.topic.replication.factor": 1,
            "transaction.state.log.num.partitions": 1,
            "transaction.state.log.replication.factor": 1,
            "transaction.state.log.min.isr": 1,
            "log.cleaner.dedupe.buffer.size": 4 * 1024 * 1024,
        }
