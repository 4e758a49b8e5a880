"""Publishers of purchases, and a local stand-in for the three HTTP services."""

import json
import socket
import threading
from collections import defaultdict
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qsl, urlsplit

from google.protobuf.json_format import ParseDict

from playgraph_dagster.clock import from_ms, iso
from playgraph_dagster.local.services_server import ServiceServer
from playgraph_dagster.purchases.feeds.settings import OUR_DESCRIPTOR_SET
from playgraph_dagster.sources.protobuf import Decoder
from tests.support.old_purchases import of_bytes

FRAMING = b"\x00\x00\x00\x00\x2a\x00"


def as_receipts(items):
    by_receipt = defaultdict(list)
    for item in items:
        by_receipt[item.user_id, item.receipt_id].append(item)
    return [
        {
            "id": first.receipt_id,
            "user_id": first.user_id,
            "purchase_date": iso(from_ms(first.at_ms)),
            "store_name": first.store_name,
            "zip": first.zip_code,
            "items": [
                {"fido": of_bytes(item.product_id), "description": item.description}
                for item in (first, *others)
            ],
        }
        for first, *others in by_receipt.values()
    ]


def receipt_bytes(receipt):
    return _encoded("playgraph.Receipt", receipt)


def factoid_bytes(receipt, framing=FRAMING):
    data = {
        "fidos": [
            {"id": item["fido"], "quantity": item.get("quantity")} for item in receipt["items"]
        ],
        "retailer_info": {"name": receipt["store_name"]},
    }
    factoid = {
        "user_id": receipt["user_id"],
        "summary_id": receipt["id"],
        "occurred_at": receipt["purchase_date"],
        "data": data,
    }
    return framing + _encoded("playgraph.Factoid", factoid)


def _encoded(name, fields):
    return ParseDict(fields, Decoder(OUR_DESCRIPTOR_SET, name).message_class()).SerializeToString()


class Services:
    """Tests fill in what it knows, and set `status` or `stall_seconds` to make it fail.

    A stall passes on `monotonic`, a clock for the client, after the first byte of each reply.
    """

    def __init__(self):
        self.products, self.store_types, self.histories = {}, {}, {}
        self.status, self.stall_seconds = 200, 0
        self.calls = []
        self.retry_afters = []
        """The next calls get a 429 each, with these values of the header."""

    def monotonic(self):
        return len(self.calls) * self.stall_seconds

    def answer(self, path, asked):
        if path == "/product":
            known = (id for id in asked["ids"] if id in self.products)
            return 200, {"products": [{"id": id, **self.products[id]} for id in known]}
        if path not in ("/retailer", "/history"):
            return 404, {}
        if not asked:
            return 400, {}
        if path == "/retailer":
            store_type = self.store_types.get(asked["store_name"])
            return (200 if store_type else 404), {"rewards_store_type": store_type}
        history = self.histories.get(asked["user_id"], 404)
        if isinstance(history, int):
            return history, {}
        if isinstance(history, dict):
            return 200, history
        first = int(asked.get("page_token", 0))
        token = first + 2 if history[first + 2 :] else None
        return 200, {"receipts": history[first : first + 2], "next_page_token": token}


@contextmanager
def frozen_port():
    """It accepts connections, and never answers."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield listener.getsockname()[1]


@contextmanager
def serving(services):
    """Yields the variables that lead to it."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            url = urlsplit(self.path)
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            asked = json.loads(body) if body else dict(parse_qsl(url.query))
            services.calls.append((url.path, asked, self.headers["Authorization"]))
            status, answer = services.answer(url.path, asked)
            if services.retry_afters:
                self.send_response(429)
                self.send_header("Retry-After", services.retry_afters.pop(0))
            else:
                self.send_response(status if services.status == 200 else services.status)
            self.end_headers()
            payload = json.dumps(answer).encode()
            with suppress(ConnectionError):
                if services.stall_seconds:
                    self.wfile.write(payload[:1])
                    self.rfile.read()  # Until the client hangs up.
                else:
                    self.wfile.write(payload)

        do_POST = do_GET  # noqa: N815

        def log_message(self, *arguments):
            pass

    with ServiceServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            address = f"http://127.0.0.1:{server.server_port}"
            yield {
                f"PLAYGRAPH_{kind.upper()}_SERVICE_URL": f"{address}/{kind}"
                for kind in ("product", "retailer", "history")
            }
        finally:
            server.shutdown()
