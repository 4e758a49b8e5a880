"""How to reach Snowflake."""

from pathlib import Path

from pydantic import Field, HttpUrl, SecretStr, field_validator
from pydantic_settings import SettingsConfigDict

from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.settings import EnvironmentSettings

SILENCE_SECONDS = 30

_LOGINS = ("private_key_path", "private_key", "password")


class SnowflakeSettings(EnvironmentSettings):
    model_config = SettingsConfigDict(env_prefix="PLAYGRAPH_SNOWFLAKE_")

    account: str | None = Field(
        None, description="The account, such as `myorg-myaccount`. Unset, there is no warehouse."
    )
    user: str | None = Field(None, description="The user to log in as.")
    private_key_path: Path | None = Field(None, description="That user's private key file.")
    private_key: SecretStr | None = Field(
        None,
        description="Or the key itself: PEM, PEM with `\\n` for its line breaks, its bare body, "
        "or the whole PEM in base64.",
    )
    private_key_password: SecretStr | None = Field(
        None, description="The key's passphrase, if it has one."
    )
    password: SecretStr | None = Field(None, description="A password, in place of a key.")
    role: str | None = Field(None, description="The role. Unset, it is the user's default.")
    warehouse: str | None = Field(
        None, description="The virtual warehouse. Unset, it is the user's default."
    )
    database: str | None = Field(None, description="The database that holds the tables.")
    # The plain name belongs to pydantic.
    schema_: str | None = Field(
        None,
        validation_alias="PLAYGRAPH_SNOWFLAKE_SCHEMA",
        description="The schema that holds the tables.",
    )
    url: HttpUrl | None = Field(
        None, description="The account's address, where it is not the usual one: PrivateLink, say."
    )
    silence_seconds: float = Field(
        SILENCE_SECONDS,
        ge=0.1,
        le=3600,
        description="How long Snowflake may answer nothing at all before it counts as frozen. A "
        "query may take longer.",
    )

    @field_validator("url")
    @classmethod
    def _is_encrypted_or_local(cls, url: HttpUrl | None) -> HttpUrl | None:
        if url and url.scheme != "https" and url.host not in ("127.0.0.1", "localhost"):
            raise ValueError("must start with https://, or the login would travel unencrypted")
        return url

    def require_login(self) -> None:
        """Not part of loading: a worker that never reads the warehouse needs no secret."""
        if self.account is None:
            raise PlayGraphError(
                "No warehouse is configured. Set PLAYGRAPH_SNOWFLAKE_ACCOUNT and a login, "
                "or try the demo history in `playgraph dev`."
            )
        if self.user is None:
            raise PlayGraphError(f"{self.variable('user')} is not set.")
        if sum(getattr(self, login) is not None for login in _LOGINS) != 1:
            raise PlayGraphError(f"Set exactly one of {', '.join(map(self.variable, _LOGINS))}.")

    def key_as_pem(self) -> str | None:
        """dagster-snowflake reads and decrypts PEM, plain or in base64, but not the other forms."""
        if self.private_key_path:
            try:
                key = self.private_key_path.expanduser().read_text("utf-8")
            except OSError as error:
                raise unreadable_key(error) from None
        elif self.private_key:
            key = self.private_key.get_secret_value()
        else:
            return None
        key = key.replace(r"\r", "").replace(r"\n", "\n").lstrip("\ufeff").strip()
        if not key.startswith("MI"):  # How the base64 of a key's bare body begins.
            return key
        label = "ENCRYPTED PRIVATE KEY" if self.private_key_password else "PRIVATE KEY"
        return f"-----BEGIN {label}-----\n{key}\n-----END {label}-----"


def unreadable_key(cause: Exception) -> PlayGraphError:
    return PlayGraphError(
        "The Snowflake private key cannot be read. Check PLAYGRAPH_SNOWFLAKE_PRIVATE_KEY_PATH "
        f"or _PRIVATE_KEY, and _PRIVATE_KEY_PASSWORD. {cause}"
    )
