"""The address of an SNS topic."""

import re
from dataclasses import dataclass
from typing import Self

from playgraph_dagster.errors import PlayGraphError

_ARN = re.compile(r"arn:(aws[a-z-]*):sns:([a-z0-9-]+):([0-9]{12}):([A-Za-z0-9_-]{1,256})")


@dataclass(frozen=True)
class Topic:
    arn: str
    partition: str
    region: str
    account: str
    name: str

    @classmethod
    def parse(cls, arn: str, origin: str) -> Self:
        """`origin` is the flag or setting that gave the ARN."""
        if not (match := _ARN.fullmatch(arn.strip())):
            raise PlayGraphError(
                f"{origin} must be the ARN of a standard (not FIFO) SNS topic, such as "
                "arn:aws:sns:us-east-1:123456789012:play-events."
            )
        return cls(match[0], *match.groups())
