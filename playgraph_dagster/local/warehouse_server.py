"""The local warehouse's process: `python -m` this module, with a port and the first day."""

import gzip
import json
import sys
from datetime import UTC, date, datetime, time, timedelta
from pathlib import Path
from random import Random

import pyarrow
import uvicorn
from fakesnow.server import login_request, routes, sessions, shared_fs
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from playgraph_dagster.clock import utc_now
from playgraph_dagster.local import traffic
from playgraph_dagster.local.server import HOST
from playgraph_dagster.local.servers.stand_ins import DATABASE, SCHEMA, STREAMED_FILE

# Snowflake's default. fakesnow's own is UTC, which would hide a mistake about zones.
ACCOUNT_ZONE = "America/Los_Angeles"
_NEW_PLAYERS_A_DAY = 10
# The view reads the file at each query, and so keeps up with the stream.
_TABLES = f"""
CREATE TABLE GAMEPLAY_INSTALL_STAGE AS
SELECT userId AS USER_ID, appId AS APP_ID, appName AS APP_NAME, platform AS PLATFORM,
    appCategory AS APP_CATEGORY, expiresAt::TIMESTAMP AS EXPIRES_AT,
    timestamp::TIMESTAMP AS CREATED_AT
FROM HISTORY WHERE eventType = 'APP_INSTALL';

CREATE TABLE GAMEPLAY_TRANSACTION_STAGE AS
SELECT userId AS USER_ID, appId AS APP_ID, appName AS APP_NAME, platform AS PLATFORM,
    appCategory AS APP_CATEGORY, transactionId AS TRANSACTION_ID, points AS POINTS,
    completed AS COMPLETED, timestamp::TIMESTAMP AS CREATED_AT
FROM HISTORY WHERE eventType = 'POINTS_AWARDED';

CREATE VIEW GAMEPLAY_USER_STAGE AS
SELECT USER_ID, sum(POINTS)::BIGINT AS LIFETIME_POINTS
FROM GAMEPLAY_TRANSACTION_STAGE GROUP BY USER_ID
UNION ALL
SELECT userId, sum(points)::BIGINT
FROM (
    SELECT DISTINCT * FROM read_ndjson(
        '{STREAMED_FILE}', columns = {{userId: VARCHAR, transactionId: VARCHAR, points: BIGINT}}
    )
)
GROUP BY userId
"""


async def log_in(request: Request) -> Response:
    """fakesnow ignores the zone that a session asks for."""
    response: Response = await login_request(request)
    body = await request.body()
    if request.headers.get("Content-Encoding") == "gzip":
        body = gzip.decompress(body)
    zone = json.loads(body)["data"]["SESSION_PARAMETERS"].get("TIMEZONE", ACCOUNT_ZONE)
    session = sessions[json.loads(bytes(response.body))["data"]["token"]]
    session._duck_conn.execute("SET SESSION TimeZone = ?", [zone])
    return response


def history(first_day: date, today: date) -> list[traffic.EventBody]:
    """Up to the end of yesterday. A day's events are the same at every start."""
    events = []
    for number in range((today - first_day).days * _NEW_PLAYERS_A_DAY):
        random, user_id = Random(number), f"{traffic.USER_PREFIX}past-{number + 1:03}"
        days = number // _NEW_PLAYERS_A_DAY + random.random()
        installed = datetime.combine(first_day, time(), UTC) + timedelta(days=days)
        until = installed + traffic.OFFER * random.random() ** 3
        points = random.choices(traffic.POINTS, k=random.randint(1, 15))
        game, is_completed = random.choice(traffic.GAMES), random.random() < 0.2
        events += traffic.story(random, user_id, game, installed, until, points, is_completed)
    past = (event for event in events if str(event["timestamp"]) < today.isoformat())
    return [{"completed": False, **event} for event in past]


def serve(port: int, first_day: date) -> None:
    shared_fs.duck_conn.execute("SET autoinstall_known_extensions = false")
    session = shared_fs.connect(DATABASE, SCHEMA)
    events = pyarrow.array(history(first_day, utc_now().date()))
    session._duck_conn.from_arrow(pyarrow.Table.from_struct_array(events)).create("HISTORY")
    Path(STREAMED_FILE).touch()
    session._duck_conn.execute(_TABLES)
    login = Route("/session/v1/login-request", log_in, methods=["POST"])
    uvicorn.run(Starlette(routes=[login, *routes]), host=HOST, port=port, access_log=False)


if __name__ == "__main__":
    serve(int(sys.argv[1]), date.fromisoformat(sys.argv[2]))
