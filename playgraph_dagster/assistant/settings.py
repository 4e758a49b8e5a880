"""Whose bearer tokens `playgraph mcp --port` believes, and where its clients reach it."""

from ipaddress import ip_address

from pydantic import AnyHttpUrl, Field, SecretStr, field_validator

from playgraph_dagster.settings import EnvironmentSettings


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host == "localhost"


class AssistantSettings(EnvironmentSettings):
    mcp_issuer: str | None = Field(None, description="What a token's `iss` must be.")
    mcp_audience: str | None = Field(None, description="What a token's `aud` must be or hold.")
    mcp_jwks_url: AnyHttpUrl | None = Field(
        None,
        description="Where the issuer publishes its keys: https, unless it is on this machine. "
        "Set this, the public key or the secret.",
    )
    mcp_public_key: SecretStr | None = Field(
        None, description="The issuer's public key as PEM text, or the path of a file with it."
    )
    mcp_secret: SecretStr | None = Field(
        None, description="A secret of at least 32 bytes that the issuer shares, for HS256."
    )
    mcp_url: AnyHttpUrl | None = Field(
        None,
        description="The address that clients use, such as `https://rewards.example/mcp`, if a "
        "proxy stands in front.",
    )

    @field_validator("mcp_jwks_url")
    @classmethod
    def _is_protected(cls, url: AnyHttpUrl | None) -> AnyHttpUrl | None:
        if url and url.scheme != "https" and not is_loopback(url.host or ""):
            raise ValueError("must be https, or anybody on the way could put in a key of their own")
        return url

    @field_validator("mcp_url")
    @classmethod
    def _is_fit_to_publish(cls, url: AnyHttpUrl | None) -> AnyHttpUrl | None:
        if url and (url.username or url.password or url.query or url.fragment):
            raise ValueError("is shown to anybody who asks, so it takes no login and no query")
        return url
