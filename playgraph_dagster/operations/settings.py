"""The limits of health, where alerts go, how long history is kept, and where Dagster runs."""

from pathlib import Path

from pydantic import Field, SecretStr
from pydantic_settings import SettingsConfigDict

from playgraph_dagster.operations.topics import Topic
from playgraph_dagster.settings import EnvironmentSettings


class HealthLimits(EnvironmentSettings):
    max_message_age_seconds: int = Field(
        300, gt=0, description="Health turns red when the oldest waiting message is older."
    )
    max_queue_depth: int = Field(
        100_000, ge=0, description="Health turns red when more messages wait in the queue."
    )
    max_dead_letters: int = Field(
        0, ge=0, description="Health turns red when there are more dead letters."
    )
    max_lag_seconds: int = Field(
        30, gt=0, description="Health turns red when the stream's p95 lag is longer."
    )
    max_write_ms: int = Field(
        10_000, gt=0, description="Health turns red when writing 1,000 events takes longer."
    )
    max_failed_runs: int = Field(
        1, ge=0, description="Health turns red when more of the stream's runs fail in five minutes."
    )
    max_quiet_seconds: int = Field(
        21_600,
        ge=0,
        description="Health turns red when no Play event comes for longer. 0 is never.",
    )
    max_kafka_backlog_seconds: int = Field(
        900, gt=0, description="Health turns red when the oldest unread Kafka record is older."
    )
    max_kafka_quiet_seconds: int = Field(
        21_600,
        ge=0,
        description="Health turns red when a Kafka topic gets no record for this long. 0 is never.",
    )
    max_read_ms: int = Field(
        500, gt=0, description="Health turns red when the p95 of reading a user's games is longer."
    )


class HousekeepingSettings(EnvironmentSettings):
    keep_runs: int = Field(
        500, ge=1, description="Housekeeping keeps this many of each job's runs, however old."
    )
    keep_runs_hours: float = Field(
        6, ge=0, description="Housekeeping keeps every run that ended this recently."
    )
    keep_failed_runs_days: float = Field(
        7, ge=0, description="Housekeeping keeps a failed run for this long."
    )


class AlertSettings(EnvironmentSettings):
    alert_topic_arn: str | None = Field(
        None, description="The SNS topic for failed runs and red checks. Unset, none is sent."
    )
    alerts_to_log: bool = Field(
        False, description="Whether `alert_sensor` writes alerts to its log, as under `dev`."
    )
    deployment: str | None = Field(
        None, description="The name in each alert, such as `prod`. Unset, Neo4j's host."
    )
    ui_url: str = Field(
        "http://localhost:3000", description="The Dagster UI's address, for an alert's links."
    )

    @property
    def topic(self) -> Topic | None:
        if self.alert_topic_arn is None:
            return None
        return Topic.parse(self.alert_topic_arn, self.variable("alert_topic_arn"))


class DagsterSettings(EnvironmentSettings):
    model_config = SettingsConfigDict(env_prefix="DAGSTER_")

    home: Path | None = Field(
        None, description="The Dagster instance that `doctor`, `status` and `backfill` use."
    )


class BrokerSettings(EnvironmentSettings):
    model_config = SettingsConfigDict(env_prefix="CELERY_")

    broker_url: SecretStr | None = Field(
        None, description="The Redis of [several machines](cluster.md), which `doctor` tries."
    )
