"""Who writes purchases."""

from pydantic import Field

from playgraph_dagster.settings import EnvironmentSettings


class PurchaseSettings(EnvironmentSettings):
    owns_purchases: bool = Field(
        False,
        description="Hands purchases over to PlayGraph: until it is true, nothing scheduled "
        "changes purchase data and checks on it only warn.",
    )
