"""AWS clients with short timeouts, and their errors in words that an operator can act on."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, Literal

import boto3
from botocore.config import Config
from botocore.exceptions import (
    BotoCoreError,
    ClientError,
    ConnectTimeoutError,
    NoCredentialsError,
    NoRegionError,
    PartialCredentialsError,
    ReadTimeoutError,
)

from playgraph_dagster.errors import OutageError, PlayGraphError
from playgraph_dagster.watchdog import SilenceError, Watchdog

_READ_SECONDS = 6
_CONFIG = Config(
    # Three attempts end in about 20 s, well inside the minute that Dagster gives a sensor's tick.
    connect_timeout=3,
    read_timeout=_READ_SECONDS,
    retries={"mode": "standard", "total_max_attempts": 3},
    # Receiving, deleting and sending may each run at full width at once.
    max_pool_connections=100,
    # The service validates again, and names the entry at fault.
    parameter_validation=False,
)
_CREATING = threading.Lock()  # Clients are thread-safe, but the session that makes them is not.


class DeniedError(OutageError):
    """The role lacks a permission."""


def client(
    service: Literal["cloudwatch", "kms", "sns", "sqs"],
    region: str | None = None,
    endpoint: str | None = None,
    session: boto3.Session | None = None,
) -> Any:
    """Without a `session`, the credentials are those of the environment."""
    with _CREATING, translated_errors(service.upper()):
        made = (session or boto3).client(
            service, region_name=region, endpoint_url=endpoint, config=_CONFIG
        )
    _fail_at_once_while_frozen(made.meta.events, _watchdog_of(made.meta.endpoint_url))
    return made


@cache
def _watchdog_of(endpoint: str) -> Watchdog:
    return Watchdog(endpoint, _READ_SECONDS)


def _fail_at_once_while_frozen(events: Any, watchdog: Watchdog) -> None:
    """A command or run makes many calls, and must wait for a frozen service only once."""

    def before_attempt(**_: object) -> None:
        if watchdog.has_just_given_up:
            raise SilenceError

    def after_last_attempt(exception: Exception, **_: object) -> None:
        if isinstance(exception, ConnectTimeoutError | ReadTimeoutError):
            watchdog.give_up()

    events.register("before-send", before_attempt)
    events.register("after-call-error", after_last_attempt)


def error_code(error: ClientError) -> str:
    return error.response.get("Error", {}).get("Code", "").removeprefix("AWS.SimpleQueueService.")


@contextmanager
def translated_errors(subject: str) -> Iterator[None]:
    """`subject` opens the message, as in "The queue play-events"."""
    try:
        yield
    except (NoCredentialsError, PartialCredentialsError) as error:
        raise PlayGraphError(
            f"{subject} needs AWS credentials. Set AWS_PROFILE, or AWS_ACCESS_KEY_ID and "
            "AWS_SECRET_ACCESS_KEY, or attach a role."
        ) from error
    except NoRegionError as error:
        raise PlayGraphError(f"{subject} needs a region. Set AWS_DEFAULT_REGION.") from error
    except ClientError as error:
        if error_code(error).startswith(("AccessDenied", "AuthorizationError", "KmsAccessDenied")):
            raise DeniedError(
                f"{subject} denied {error.operation_name}. "
                "Grant the role the actions in docs/operations.md."
            ) from error
        raise OutageError(f"{subject} {_explained(error)}") from error
    except (ConnectTimeoutError, ReadTimeoutError, SilenceError) as error:
        raise OutageError(
            f"{subject} did not answer in time. Check its address, the network and AWS's status."
        ) from error
    except BotoCoreError as error:
        raise OutageError(
            f"{subject} could not be reached. Check its address and the network. {error}"
        ) from error


def _explained(error: ClientError) -> str:
    code = error_code(error)
    if code in {"NonExistentQueue", "QueueDoesNotExist"}:
        return (
            "does not exist. Check PLAYGRAPH_QUEUE_URL and PLAYGRAPH_DLQ_URL, "
            "or create it with `playgraph provision --topic-arn ARN`."
        )
    # AWS's own text for these can quote the signed request, session token included.
    if "Signature" in code or "Token" in code or code.startswith("UnrecognizedClient"):
        return f"refused the AWS credentials ({code}). Renew them, and check this machine's clock."
    detail = error.response.get("Error", {}).get("Message", "")
    return f"answered {error.operation_name} with {code}: {detail}"
