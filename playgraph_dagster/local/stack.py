"""The local servers of one PLAYGRAPH_HOME, started and stopped together."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import mkdtemp

import boto3
from filelock import FileLock

from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.graph.client import RETRY_SECONDS, Graph, Row
from playgraph_dagster.local.dagster_processes import Webserver
from playgraph_dagster.local.isolation import STAY_ON_THIS_MACHINE, isolated
from playgraph_dagster.local.process import tethered
from playgraph_dagster.local.server import Server
from playgraph_dagster.local.servers.elasticmq import ElasticMq
from playgraph_dagster.local.servers.kafka import Kafka
from playgraph_dagster.local.servers.neo4j import Neo4j
from playgraph_dagster.local.servers.stand_ins import FakeSnowflake, StandInServices
from playgraph_dagster.local.settings import LocalSettings
from playgraph_dagster.settings import Neo4jSettings, QueueSettings
from playgraph_dagster.sources.sqs import Queues

SERVERS: list[type[Server]] = [Neo4j, ElasticMq, Kafka, StandInServices, FakeSnowflake]


class LocalStack:
    def __init__(
        self, home: Path, settings: LocalSettings | None = None, *, light: bool = False
    ) -> None:
        settings = settings or LocalSettings.load()  # For a program, this is the door.
        self.home = home.expanduser().resolve()
        self.folder = self.home / "local"
        self.staging = self.home / "staging"
        self.servers = {
            kind.name: kind(self.folder / kind.name, settings, light=light) for kind in SERVERS
        }

    def __getitem__(self, name: str) -> Server:
        """One server, to `start`, `stop` or `kill` alone. It comes back on the same port."""
        if name not in self.servers:
            raise PlayGraphError(
                f"There is no local server {name!r}. There are: {', '.join(self.servers)}."
            )
        return self.servers[name]

    def running(self) -> list[Server]:
        return [server for server in self.servers.values() if server.is_running()]

    def up(self, extras: Collection[str] = ()) -> None:
        """Start whichever of the usual servers and the `extras` are not running."""
        wanted = self._wanted(extras)
        self.folder.mkdir(parents=True, exist_ok=True)
        with FileLock(self.folder / "lock"):
            missing = [server for server in wanted if not server.is_running()]
            try:
                for server in missing:
                    server.launch()
                for server in wanted:
                    server.wait_until_ready()
            except BaseException:
                for server in missing:
                    server.stop()
                raise

    def down(self) -> None:
        for server in self.running():
            server.stop()

    @contextmanager
    def borrowed(self, extras: Collection[str] = ()) -> Iterator[None]:
        """Have it up for a while. Servers that were already running stay so."""
        missing = [server for server in self._wanted(extras) if not server.is_running()]
        with tethered([server.folder for server in missing]):
            self.up(extras)
            try:
                yield
            finally:
                for server in missing:
                    server.stop()

    def environment(self) -> dict[str, str]:
        """The variables that lead to the running servers."""
        variables = {"PLAYGRAPH_HOME": str(self.home), "PLAYGRAPH_STAGING_URL": str(self.staging)}
        for server in self.running():
            variables |= server.environment()
        return variables | STAY_ON_THIS_MACHINE

    def graph(self, retry_seconds: float = RETRY_SECONDS) -> Graph:
        return Graph(Neo4jSettings.load(self["neo4j"].environment()), retry_seconds)

    def queues(self, kind: type[QueueSettings] = QueueSettings) -> Queues:
        session = boto3.Session("local", "local")  # The user's own keys never go to this server.
        return Queues.from_settings(kind.load(self["queue"].environment()), session)

    def addresses(self) -> list[Row]:
        servers = [Webserver(self.home), *self.servers.values()]
        return [{"server": s.name, "address": s.address} for s in servers if s.is_running()]

    def _wanted(self, extras: Collection[str]) -> list[Server]:
        asked = [self[name] for name in extras]
        return [s for s in self.servers.values() if not s.optional or s in asked]


@contextmanager
def idle_stack(
    settings: LocalSettings | None = None, *, light: bool = False
) -> Iterator[LocalStack]:
    """A stack in a temporary folder, with nothing started. What you start ends with the block."""
    home = Path(mkdtemp(prefix="playgraph-"))
    with tethered([home], discard=True):
        stack = LocalStack(home, settings, light=light)
        try:
            yield stack
        finally:
            for server in stack.servers.values():
                server.kill()


@contextmanager
def throwaway_stack(
    extras: Collection[str] = (), settings: LocalSettings | None = None, *, light: bool = False
) -> Iterator[LocalStack]:
    """A running stack in a temporary folder. Meanwhile `os.environ` leads only to it."""
    with idle_stack(settings, light=light) as stack:
        stack.up(extras)
        with isolated(stack.environment()):
            yield stack
