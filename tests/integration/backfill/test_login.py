"""fakesnow lets anyone in, so a gate before it checks the signature of a key-pair login."""

import base64
import gzip
import hashlib
import json
import os
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import httpx
import jwt
import pytest
from cryptography.hazmat.primitives import serialization as formats
from cryptography.hazmat.primitives.asymmetric import rsa

from playgraph_dagster.defs.resources import WarehouseResource
from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.sources.warehouse import Selection
from playgraph_dagster.sources.warehouse_settings import SnowflakeSettings
from tests.support.warehouse import INSTALLS

KEY, OTHER_KEY = (rsa.generate_private_key(65537, 2048) for _ in range(2))
REFUSAL = {"success": False, "code": "390144", "message": "JWT token is invalid.", "data": {}}


def pem(key, passphrase=None):
    lock = formats.BestAvailableEncryption(passphrase) if passphrase else formats.NoEncryption()
    return key.private_bytes(formats.Encoding.PEM, formats.PrivateFormat.PKCS8, lock).decode()


def is_signed_by_our_key(login):
    public = KEY.public_key()
    der = public.public_bytes(formats.Encoding.DER, formats.PublicFormat.SubjectPublicKeyInfo)
    issuer = f"LOCAL.LOCAL.SHA256:{base64.b64encode(hashlib.sha256(der).digest()).decode()}"
    try:
        jwt.decode(login.get("TOKEN"), public, ["RS256"], issuer=issuer, subject="LOCAL.LOCAL")
    except jwt.InvalidTokenError:
        return False
    return login["AUTHENTICATOR"] == "SNOWFLAKE_JWT"


@pytest.fixture(scope="module")
def gate(warehouse_server):
    class Gate(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            is_login = "login-request" in self.path
            if is_login and not is_signed_by_our_key(json.loads(gzip.decompress(body))["data"]):
                answer = json.dumps(REFUSAL).encode()
            else:
                answer = client.post(self.path, content=body, headers=dict(self.headers)).content
            self.send_response(200)
            self.end_headers()
            self.wfile.write(answer)

    with (
        httpx.Client(base_url=warehouse_server.address, timeout=60) as client,
        ThreadingHTTPServer(("127.0.0.1", 0), Gate) as server,
    ):
        Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture
def count_as(warehouse_server, gate):
    def log_in_and_count(**settings):
        os.environ.update(warehouse_server.environment())
        for name, value in ({"password": "", "url": gate} | settings).items():
            os.environ[f"PLAYGRAPH_SNOWFLAKE_{name.upper()}"] = value
        with WarehouseResource().connect() as warehouse:
            return warehouse.count(Selection(INSTALLS))

    return log_in_and_count


def body(text):
    return "".join(line for line in text.splitlines() if "-----" not in line)


STORED_FORMS = {
    "pem": str,
    "escaped": lambda text: text.replace("\n", r"\n"),
    "escaped on Windows": lambda text: text.replace("\n", r"\r\n"),
    "body": body,
    "base64": lambda text: base64.b64encode(text.encode()).decode(),
}


@pytest.mark.parametrize("stored", STORED_FORMS.values(), ids=STORED_FORMS)
def test_a_key_logs_in_as_a_secret_store_keeps_it(count_as, stored):
    Path("key.p8").write_text(stored(pem(KEY, b"open sesame")), encoding="utf-8-sig")

    assert count_as(private_key=stored(pem(KEY))) > 0
    assert count_as(private_key="", private_key_path="key.p8", private_key_password="open sesame")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"private_key": pem(OTHER_KEY)}, "login to Snowflake failed.*JWT token is invalid"),
        ({"private_key": pem(KEY, b"right")}, "private key cannot be read"),
        ({"private_key": pem(KEY, b"right"), "private_key_password": "hunter2"}, "cannot be read"),
        ({"private_key": "hunter2"}, "private key cannot be read"),
        ({"private_key_path": "absent.p8"}, "private key cannot be read.*absent.p8"),
        ({"private_key": pem(KEY), "password": "hunter2"}, "Set exactly one of"),
        ({}, "Set exactly one of"),
        ({"user": ""}, "PLAYGRAPH_SNOWFLAKE_USER is not set"),
        ({"account": ""}, "No warehouse is configured"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "+".join(value),
)
def test_a_failed_login_names_its_cause_and_no_secret(count_as, settings, message):
    with pytest.raises(PlayGraphError, match=message) as raised:
        count_as(**settings)

    assert "hunter2" not in str(raised.value)
    assert "BEGIN" not in str(raised.value)


def test_an_unencrypted_address_is_refused_unless_it_is_this_machine():
    os.environ["PLAYGRAPH_SNOWFLAKE_URL"] = "http://warehouse.invalid"

    with pytest.raises(PlayGraphError, match="must start with https://"):
        SnowflakeSettings.load()
