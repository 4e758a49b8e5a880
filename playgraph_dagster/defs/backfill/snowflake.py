"""The warehouse. dagster-snowflake takes seconds to import, so it waits until it is needed."""

import math
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any, cast

from pydantic import SecretStr

from playgraph_dagster.errors import OutageError
from playgraph_dagster.sources.warehouse import Warehouse, watch_snowflake
from playgraph_dagster.sources.warehouse_settings import SnowflakeSettings, unreadable_key

if TYPE_CHECKING:
    from dagster_snowflake import SnowflakeResource
    from snowflake.connector import SnowflakeConnection


@contextmanager
def open_warehouse(settings: SnowflakeSettings) -> Iterator[Warehouse]:
    settings.require_login()
    stack, watchdog = ExitStack(), watch_snowflake(settings.silence_seconds)
    try:
        with _translated_login_errors():
            snowflake = _snowflake(settings)
            opened = watchdog.call(lambda: stack.enter_context(snowflake.get_connection()))
        yield Warehouse(cast("SnowflakeConnection", opened), watchdog)
    finally:
        # The resource closes its connection only after a block that succeeds, so it sees no error.
        watchdog.close(stack.close)


def _snowflake(settings: SnowflakeSettings) -> "SnowflakeResource":
    from dagster_snowflake import SnowflakeResource

    arguments: dict[str, Any] = {
        "arrow_number_to_decimal": True,
        # Otherwise each login probes cloud metadata addresses, for the connector's statistics.
        "platform_detection_timeout_seconds": 0.0,
        "session_parameters": {"QUERY_TAG": "playgraph"},
    }
    if url := settings.url:
        arguments |= {"protocol": url.scheme, "host": url.host, "port": url.port}
    return SnowflakeResource(
        account=settings.account,
        user=cast(str, settings.user),
        password=_revealed(settings.password),
        private_key=settings.key_as_pem(),
        private_key_password=_revealed(settings.private_key_password),
        role=settings.role,
        warehouse=settings.warehouse,
        database=settings.database,
        schema=settings.schema_,
        timezone="UTC",
        paramstyle="qmark",
        autocommit=True,
        client_prefetch_threads=1,
        client_session_keep_alive=True,
        # Before the watchdog, since the connector knows why a login failed.
        login_timeout=math.ceil(settings.silence_seconds / 2),
        additional_snowflake_connection_args=arguments,
    )


def _revealed(secret: SecretStr | None) -> str | None:
    return secret.get_secret_value() if secret else None


@contextmanager
def _translated_login_errors() -> Iterator[None]:
    from snowflake.connector.errors import Error

    try:
        yield
    except Error as error:
        raise OutageError(
            f"The login to Snowflake failed. Check PLAYGRAPH_SNOWFLAKE_*. {error}"
        ) from error
    except (TypeError, ValueError) as error:  # How dagster-snowflake reports a bad key.
        raise unreadable_key(error) from None
