"""Neo4j Community Edition, listening on Bolt alone."""

import hashlib
import secrets
import shutil

from playgraph_dagster.errors import OutageError, PlayGraphError
from playgraph_dagster.graph.client import Graph
from playgraph_dagster.local.java import java_command
from playgraph_dagster.local.server import HOST, Server
from playgraph_dagster.settings import Neo4jSettings

RELEASES = {"5.26": "5.26.30", "2026": "2026.08.1"}

_USERNAME = "neo4j"
_HASH_ROUNDS = 1024
_OPENED_PACKAGES = ("java.nio", "java.io", "sun.nio.ch")
_LOG_TO_OUTPUT = """\
<Configuration status="ERROR">
  <Appenders><Console name="Output"><PatternLayout pattern="%d %-5p %m%n"/></Console></Appenders>
  <Loggers><Root level="INFO"><AppenderRef ref="Output"/></Root></Loggers>
</Configuration>
"""


class Neo4j(Server):
    name = "neo4j"
    title = "Neo4j"

    @property
    def version(self) -> str:
        return RELEASES.get(self.settings.neo4j_version, self.settings.neo4j_version)

    @property
    def address(self) -> str:
        return f"bolt://{HOST}:{self.port}"

    def prepare(self) -> list[str]:
        java = java_command(
            f"org.neo4j:neo4j:{self.version}", heap_mb=self.settings.neo4j_heap_mb, light=self.light
        )
        self._refuse_newer_data()
        self._set_first_password()
        lines = (f"{key}={value}\n" for key, value in self._configuration().items())
        (self.folder / "neo4j.conf").write_text("".join(lines))
        (self.folder / "user-logs.xml").write_text(_LOG_TO_OUTPUT)
        return [
            *java,
            *(f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in _OPENED_PACKAGES),
            f"org.neo4j.server.{'CommunityEntryPoint' if self._is_5 else 'Neo4jCommunity'}",
            f"--home-dir={self.folder}",
            f"--config-dir={self.folder}",
        ]

    def is_ready(self) -> bool:
        if not super().is_ready():
            return False
        try:
            with Graph(Neo4jSettings.load(self.environment()), retry_seconds=0) as graph:
                graph.verify_connection()
        except OutageError:
            return False
        return True

    def environment(self) -> dict[str, str]:
        return {
            "NEO4J_URI": self.address,
            "NEO4J_USERNAME": _USERNAME,
            "NEO4J_PASSWORD": (self.folder / "password").read_text(),
            "NEO4J_DATABASE": "neo4j",
        }

    @property
    def _is_5(self) -> bool:
        return self.version.startswith("5.")

    def _configuration(self) -> dict[str, str]:
        configuration = {
            "server.default_listen_address": HOST,
            "server.default_advertised_address": HOST,
            "server.bolt.enabled": "true",
            "server.bolt.listen_address": f"{HOST}:{self.port}",
            "server.bolt.advertised_address": f"{HOST}:{self.port}",
            "server.http.enabled": "false",
            "server.logs.user.config": "user-logs.xml",
            "server.memory.pagecache.size": f"{self.settings.neo4j_page_cache_mb}m",
            "dbms.security.auth_enabled": "true",
            "dbms.usage_report.enabled": "false",
            # Otherwise an empty graph takes 512 MB of disk, and a busy one keeps 2 GB of logs.
            "db.tx_log.preallocate": "false",
            "db.tx_log.rotation.retention_policy": "keep_none",
        }
        # A young graph doubles every few seconds, and each time all is planned anew. A large load
        # wants that: until an index has been sampled, Neo4j may plan a scan in place of a seek.
        if self.for_dev or self.light:
            configuration["dbms.cypher.min_replan_interval"] = "2m"
            if self._is_5:  # Otherwise lists of 10, 100 and 1,000 each get a plan of their own.
                configuration["internal.cypher.use_parameter_size"] = "false"
        if not self._is_5:
            configuration["dbms.fleet_manager.enabled"] = "false"
            configuration["server.fleet_discovery.enabled"] = "false"
        return configuration

    def _refuse_newer_data(self) -> None:
        record = self.folder / "version"
        if record.exists() and _numbers(newest := record.read_text()) > _numbers(self.version):
            raise PlayGraphError(
                f"The local graph was last opened by Neo4j {newest}, and {self.version} cannot "
                f"read it. Set PLAYGRAPH_LOCAL_NEO4J_VERSION={newest}, or delete {self.folder} "
                "to start with an empty graph."
            )
        record.write_text(self.version)

    def _set_first_password(self) -> None:
        """Write what `neo4j-admin dbms set-initial-password` would, without a second JVM."""
        password_file = self.folder / "password"
        accounts = self.folder / "data" / "dbms" / "auth.ini"
        if password_file.exists() and accounts.exists():
            return
        # If only data/ was deleted, the password stays, since a running `dev` still uses it.
        password = password_file.read_text() if password_file.exists() else secrets.token_hex(16)
        salt = secrets.token_bytes(32)
        digest = salt + password.encode()
        for _ in range(_HASH_ROUNDS):
            digest = hashlib.sha256(digest).digest()
        # The accounts live in the system database. Without it, Neo4j reads this file again.
        for kind in ("databases", "transactions"):
            shutil.rmtree(self.folder / "data" / kind / "system", ignore_errors=True)
        accounts.parent.mkdir(parents=True, exist_ok=True)
        accounts.write_text(f"{_USERNAME}:SHA-256,{digest.hex()},{salt.hex()},{_HASH_ROUNDS}:\n")
        draft = password_file.with_suffix(".new")
        draft.touch(mode=0o600)
        draft.write_text(password)
        draft.replace(password_file)


def _numbers(version: str) -> list[int]:
    return [int(number) for number in version.split(".")[:2] if number]
