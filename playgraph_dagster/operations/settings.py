"""The limits of health, where alerts go, and how long history is kept."""

from pydantic import Field

from playgraph_dagster.operations.topics import Topic
from playgraph_dagster.settings import EnvironmentSettings


class HealthLimits(EnvironmentSettings):
    max_message_age_seconds: int = Field(
        300, gt=0, description="Health turns red when the oldest waiting message is older."
    )


class AlertSettings(EnvironmentSettings):
    alert_topic_arn: str | None = Field(
        None, description="The SNS topic for failed runs and red checks. Unset, none is sent."
    )

    @property
    def topic(self) -> Topic | None:
        if self.alert_topic_arn is None:
            return None
        return Topic.parse(self.alert_topic_arn, self.variable("alert_topic_arn"))
