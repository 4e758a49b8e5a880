"""The process of the local product, retailer and history services: `python -m` it, with a port."""

import json
import socket
import sys
from datetime import timedelta
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from playgraph_dagster.clock import iso, utc_now
from playgraph_dagster.local import players, shopping
from playgraph_dagster.local.server import HOST


def answer(path: str, asked: dict[str, Any]) -> dict[str, object] | None:
    """None is for what it does not know. A user who is not made up has bought nothing."""
    if path == "/product":
        known = (id for id in asked["ids"] if id in shopping.PRODUCTS)
        return {"products": [{"id": id, **shopping.PRODUCTS[id]} for id in known]}
    if path == "/retailer" and (store_type := shopping.STORE_TYPES.get(asked["store_name"])):
        return {"rewards_store_type": store_type}
    if path == "/history":
        since = iso(utc_now() - timedelta(days=int(asked.get("lookback_days", 365))))
        receipts = players.receipts_of(asked["user_id"], players.invented_at(Path.cwd()))
        return {"receipts": [receipt for receipt in receipts if receipt["purchase_date"] >= since]}
    return None


class ServiceServer(ThreadingHTTPServer):
    request_queue_size = socket.SOMAXCONN  # The default of 5 resets connections in a burst.


class ServiceHandler(BaseHTTPRequestHandler):
    def answer(self, path: str, asked: dict[str, Any]) -> dict[str, object] | None:
        return answer(path, asked)

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        try:
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            asked = json.loads(body) if body else dict(parse_qsl(url.query))
            found = self.answer(url.path, asked)
        except (KeyError, OverflowError, TypeError, ValueError):
            self.send_error(HTTPStatus.BAD_REQUEST)
            return
        self.send_response(HTTPStatus.OK if found else HTTPStatus.NOT_FOUND)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(found or {}).encode())

    def do_POST(self) -> None:
        self.do_GET()


if __name__ == "__main__":
    ServiceServer((HOST, int(sys.argv[1])), ServiceHandler).serve_forever()
