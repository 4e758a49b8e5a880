"""Which keys the server starts with, and how it follows an issuer's published ones."""

import asyncio
import json
import os
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import jwt
import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa

from playgraph_dagster.assistant import keys
from playgraph_dagster.assistant.settings import AssistantSettings
from playgraph_dagster.assistant.tokens import JwtVerifier
from playgraph_dagster.local.server import HOST
from tests.support.assistant import CLAIM_SETTINGS, KEY, public_pem, token
from tests.support.freezing import refusing_port

SECRET = "correct horse battery staple, and more"
CURVE = ec.generate_private_key(ec.SECP256R1())
EDWARDS = ed25519.Ed25519PrivateKey.generate()
PRIVATE_PEM = CURVE.private_bytes(
    serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
).decode()


def variables(**settings):
    return CLAIM_SETTINGS | {f"PLAYGRAPH_MCP_{name.upper()}": v for name, v in settings.items()}


def verifier_with(**settings):
    return JwtVerifier(AssistantSettings.load(variables(**settings)))


def users_of(verifier, *tokens):
    async def verify():
        return await asyncio.gather(*map(verifier.verify_token, tokens))

    return [found and found.subject for found in asyncio.run(verify())]


def test_each_kind_of_key_takes_its_own_tokens_and_no_others():
    Path("issuer.pem").write_text(public_pem(CURVE))
    tokens = [
        token("rsa"),
        token("curve", CURVE, "ES256"),
        token("edwards", EDWARDS, "EdDSA"),
        token("shared", SECRET, "HS256"),
        token("unsigned", None, "none"),
    ]
    verifiers = [
        verifier_with(public_key=public_pem()),
        verifier_with(public_key="issuer.pem"),
        verifier_with(public_key=public_pem(EDWARDS).replace("\n", r"\n")),
        verifier_with(secret=SECRET),
    ]

    taken = [list(filter(None, users_of(verifier, *tokens))) for verifier in verifiers]

    assert taken == [["rsa"], ["curve"], ["edwards"], ["shared"]]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({}, "Set exactly one of"),
        ({"secret": SECRET, "public_key": public_pem()}, "Set exactly one of"),
        ({"secret": SECRET, "issuer": ""}, "Without PLAYGRAPH_MCP_ISSUER,"),
        ({"secret": SECRET, "audience": ""}, "Without PLAYGRAPH_MCP_AUDIENCE,"),
        ({"secret": "hunter2"}, "could be guessed"),
        ({"secret": public_pem()}, "one of a pair"),
        ({"public_key": PRIVATE_PEM}, "never a private key"),
        ({"public_key": "hunter2"}, "nor a readable file"),
        ({"public_key": public_pem(rsa.generate_private_key(65537, 1024))}, "too weak"),
        ({"jwks_url": "http://login.example/keys?hunter2"}, "must be https"),
        ({"secret": SECRET, "url": "https://me:hunter2@rewards.example/mcp"}, "no login"),
        ({"secrets": SECRET}, "Did you mean PLAYGRAPH_MCP_SECRET?"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_it_does_not_start_unless_it_can_verify(cli, settings, cause):
    os.environ.update(variables(**settings))

    with refusing_port() as port:
        result = cli("mcp", "--port", port)

    assert (result.exit_code, cause in result.stderr) == (2, True), result.stderr
    secrets = ["hunter2", SECRET, PRIVATE_PEM.splitlines()[1], public_pem().splitlines()[2]]
    assert [secret for secret in secrets if secret in result.stderr] == []


def test_a_port_that_is_taken_is_named(cli):
    os.environ.update(variables(secret=SECRET))

    with refusing_port() as away, socket.create_server((HOST, 0)) as taken:
        os.environ["NEO4J_URI"] = f"bolt://{HOST}:{away}"
        result = cli("mcp", "--port", port := taken.getsockname()[1])

    assert f"Cannot listen on 127.0.0.1:{port}" in result.stderr


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ([], "Choose one"),
        (["--user", "u1", "--port", "1"], "Choose one"),
        (["--user", "u1", "--host", HOST], "goes with"),
    ],
)
def test_it_serves_either_one_user_or_a_port(cli, options, cause):
    result = cli("mcp", *options)

    assert (result.exit_code, cause in result.stderr) == (2, True)


def test_no_other_command_pays_for_importing_the_sdk():
    script = (
        "import sys; from playgraph_dagster.cli.main import all_commands; all_commands();"
        "from playgraph_dagster.operations.near_misses import _import_all_settings as load; load();"
        "print({'mcp', 'jwt'} & set(sys.modules))"
    )

    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def published(kid, key, algorithm):
    key = key if isinstance(key, str) else key.public_key()
    return jwt.get_algorithm_by_name(algorithm).to_jwk(key, as_dict=True) | {"kid": kid}


class KeysPage(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.fetches += 1
        self.server.is_thawed.wait()
        self.send_response(self.server.status)
        self.end_headers()
        self.wfile.write(json.dumps({"keys": self.server.keys}).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def issuer(monkeypatch):
    """Its `seconds` are the verifier's clock."""
    with ThreadingHTTPServer((HOST, 0), KeysPage) as server:
        server.keys, server.status = [published("old", KEY, "RS256")], 200
        server.fetches, server.seconds, server.is_thawed = 0, 0, threading.Event()
        server.is_thawed.set()
        address = f"http://{HOST}:{server.server_port}/keys?signature=hunter2"
        server.verifier = verifier_with(jwks_url=address)
        monkeypatch.setattr(keys, "monotonic", lambda: server.seconds)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.is_thawed.set()
        server.shutdown()


OLD, NEW = token("u1", kid="old"), token("u2", CURVE, "ES256", kid="new")


def test_published_keys_are_fetched_once_for_many_tokens_and_follow_a_rotation(issuer):
    assert users_of(issuer.verifier, *[OLD, NEW] * 10) == ["u1", None] * 10
    assert issuer.fetches == 1

    issuer.keys.append(published("new", CURVE, "ES256"))
    issuer.seconds += keys.SECONDS_BETWEEN_FETCHES
    assert (users_of(issuer.verifier, OLD), issuer.fetches) == (["u1"], 1)
    assert (users_of(issuer.verifier, NEW), issuer.fetches) == (["u2"], 2)

    del issuer.keys[0]
    issuer.seconds += keys.FRESH_SECONDS
    assert (users_of(issuer.verifier, OLD, NEW), issuer.fetches) == ([None, "u2"], 3)


def test_a_published_secret_or_a_key_for_encryption_verifies_nothing(issuer):
    issuer.keys += [
        published("shared", SECRET, "HS256"),
        published("new", CURVE, "ES256") | {"use": "enc"},
    ]
    shared = token("u3", SECRET, "HS256", kid="shared")

    assert users_of(issuer.verifier, OLD, NEW, shared) == ["u1", None, None]


def test_while_the_issuer_fails_it_is_seldom_asked_and_its_keys_stand_for_an_hour(issuer, caplog):
    assert users_of(issuer.verifier, OLD) == ["u1"]
    issuer.status, issuer.seconds = 503, keys.FRESH_SECONDS

    for _ in range(5):
        assert (users_of(issuer.verifier, OLD, NEW), issuer.fetches) == (["u1", None], 2)

    issuer.seconds = keys.USABLE_SECONDS
    assert users_of(issuer.verifier, OLD) == [None]
    issuer.status, issuer.seconds = 200, issuer.seconds + keys.SECONDS_BETWEEN_FETCHES
    assert users_of(issuer.verifier, OLD) == ["u1"]
    assert ("status 503" in caplog.text, "hunter2" in caplog.text) == (True, False)


def test_a_frozen_issuer_is_given_up_on(issuer, monkeypatch, caplog):
    monkeypatch.setattr(keys, "FETCH_SECONDS", 0.2)
    issuer.is_thawed.clear()

    assert users_of(issuer.verifier, OLD, OLD) == [None, None]
    assert caplog.text.count("gave no keys (TimeoutError)") == 1
