"""Stand-ins with made-up data: fakesnow for Snowflake, and one server for the purchase services."""

import sys
from datetime import timedelta
from typing import get_args

from playgraph_dagster.clock import utc_now
from playgraph_dagster.local.server import HOST, Server
from playgraph_dagster.purchases.feeds.settings import ServiceKind, ServiceSettings

DATABASE = "PLAYGRAPH"
SCHEMA = "PUBLIC"
HISTORY_DAYS = 60
STREAMED_FILE = "streamed.jsonl"
"""In its folder: the made-up milestones that went to the queue, and count as lifetime points."""


class FakeSnowflake(Server):
    name = "warehouse"
    title = "The Snowflake warehouse"
    optional = True

    @property
    def address(self) -> str:
        return f"http://{HOST}:{self.port}"

    @property
    def first_day(self) -> str:
        """Chosen at the first start and then kept, so that loaded days stay as they were."""
        file = self.folder / "first_day.txt"
        if not file.exists():
            file.write_text(str(utc_now().date() - timedelta(days=HISTORY_DAYS)))
        return file.read_text().strip()

    def prepare(self) -> list[str]:
        module = "playgraph_dagster.local.warehouse_server"
        return [sys.executable, "-m", module, str(self.port), self.first_day]

    def environment(self) -> dict[str, str]:
        return {
            "PLAYGRAPH_SNOWFLAKE_URL": self.address,
            "PLAYGRAPH_SNOWFLAKE_ACCOUNT": "local",
            "PLAYGRAPH_SNOWFLAKE_USER": "local",
            "PLAYGRAPH_SNOWFLAKE_PASSWORD": "local",
            "PLAYGRAPH_SNOWFLAKE_DATABASE": DATABASE,
            "PLAYGRAPH_SNOWFLAKE_SCHEMA": SCHEMA,
            "PLAYGRAPH_BACKFILL_FIRST_DAY": self.first_day,
        }


class StandInServices(Server):
    name = "services"
    title = "The stand-in for the purchase services"
    optional = True

    @property
    def address(self) -> str:
        return f"http://{HOST}:{self.port}"

    def prepare(self) -> list[str]:
        return [sys.executable, "-m", "playgraph_dagster.local.services_server", str(self.port)]

    def environment(self) -> dict[str, str]:
        return {
            ServiceSettings.variable(f"{kind}_service_url"): f"{self.address}/{kind}"
            for kind in get_args(ServiceKind)
        }
