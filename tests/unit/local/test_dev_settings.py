import os
import re
from pathlib import Path

import pytest

from playgraph_dagster.cli.connections import follow_dev
from playgraph_dagster.defs import forms
from playgraph_dagster.insights.settings import AudienceSettings
from playgraph_dagster.local import dev_settings
from playgraph_dagster.local.dagster_processes import CodeServer
from tests.support.settings_page import current_page

PRODUCTS, HISTORY = "PLAYGRAPH_PRODUCT_SERVICE_URL", "PLAYGRAPH_HISTORY_SERVICE_URL"
TOKEN, OUT = "PLAYGRAPH_SERVICE_TOKEN", "PLAYGRAPH_RECORDS_OUT"
OF_SERVERS = {
    "NEO4J_URI": "bolt://127.0.0.1:1",
    PRODUCTS: "http://127.0.0.1:2/product",
    "PLAYGRAPH_OWNS_PURCHASES": "true",
}
# Making the page also imports every settings class, as the command line does.
ALL_SETTINGS = re.findall(r"^\| `([A-Z0-9_]+)`", current_page(), re.MULTILINE)


def choose(**environment):
    return dev_settings.choose(environment, OF_SERVERS, Path(".playgraph").resolve())


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("PLAYGRAPH_OWNS_PURCHASES", "false"),
        ("PLAYGRAPH_MAX_LAG_SECONDS", "5"),
        ("PLAYGRAPH_KAFKA_BATCH_SIZE", "10"),
        ("PLAYGRAPH_STREAM_MODE", "continuous"),
        ("PLAYGRAPH_FIELD_MAP", '{"player": "userId"}'),
        (PRODUCTS, "http://localhost:8080/products"),
        (PRODUCTS, "http://[::1]:8080"),
    ],
)
def test_what_stays_on_this_machine_is_kept_whatever_its_case(name, text):
    chosen = choose(**{name.lower(): text})

    assert (chosen.variables[name], chosen.dropped) == (text, [])


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("NEO4J_URI", "bolt://localhost:7687"),
        ("AWS_PROFILE", "theirs"),
        ("PLAYGRAPH_QUEUE_URL", "http://localhost:9324/0/theirs"),
        ("PLAYGRAPH_KAFKA_RECEIPT_TOPIC", "theirs"),
        ("PLAYGRAPH_BACKFILL_USERS_COLUMNS", '{"ID": "userId"}'),
        ("PLAYGRAPH_ALERT_TOPIC_ARN", "arn:aws:sns:us-east-1:123456789012:alerts"),
        ("PLAYGRAPH_MISSPELT", "1"),
        (OUT, "s3://bucket/records"),
        (OUT, "s3:/bucket/records"),
        (PRODUCTS, "products.example.com/v1"),
        (PRODUCTS, "https://localhost.example.com"),
        (PRODUCTS, "https://localhost@example.com"),
    ],
)
def test_what_leads_elsewhere_is_dropped_and_named(name, text):
    chosen = choose(**{name: text})

    assert (chosen.variables, chosen.dropped) == (choose().variables, [name])


def test_no_setting_at_all_lets_another_machines_address_through():
    address = "https://example.com/x"
    texts = [name for name in ALL_SETTINGS if re.search("URL|URI|ARN|OUT$|BROKERS|HOME", name)]

    assert len(texts) > 10
    assert address not in choose(**dict.fromkeys(texts, address)).variables.values()


@pytest.mark.parametrize(
    "name", [OUT, "PLAYGRAPH_STAGING_URL", "PLAYGRAPH_HOME", "PLAYGRAPH_AUDIENCES_FOLDER"]
)
def test_a_relative_folder_starts_from_the_users_working_folder(name):
    assert choose(**{name: "my files"}).variables[name] == str(Path.cwd() / "my files")


def test_so_does_a_relative_file_in_an_audience_or_a_form(monkeypatch, tmp_path_factory):
    opted_out = str(Path.cwd() / "opted-out.txt")
    audiences = '{"top": {"audience": "top-earners", "exclude": "opted-out.txt"}}'
    os.environ.update(choose(PLAYGRAPH_AUDIENCES=audiences).variables)
    monkeypatch.chdir(tmp_path_factory.mktemp("code-server"))

    assert AudienceSettings.load().audiences["top"].exclude == opted_out
    assert forms.location("opted-out.txt") == opted_out
    assert [forms.location(text) for text in ("s3://bucket/ids", " ")] == ["s3://bucket/ids", ""]


def test_a_token_is_kept_only_if_all_its_services_are():
    local = {PRODUCTS: "http://127.0.0.1:8080", TOKEN: "secret"}

    assert choose(**local).variables[TOKEN] == "secret"
    assert choose(**local, **{HISTORY: "https://example.com"}).dropped == [HISTORY, TOKEN]
    assert choose(**{TOKEN: "secret"}).dropped == [TOKEN]


def test_an_empty_value_and_the_local_servers_own_are_not_reported():
    assert choose(**OF_SERVERS, **{OUT: ""}) == choose()


@pytest.mark.parametrize(
    ("is_running", "own", "expected"),
    [
        (True, {}, "records"),
        (True, {OUT: "mine"}, "mine"),
        (True, {"NEO4J_URI": "bolt://127.0.0.1:1"}, ""),
        (False, {}, ""),
    ],
)
def test_commands_follow_a_running_dev_on_its_graph_alone(monkeypatch, is_running, own, expected):
    kept = {PRODUCTS: "http://127.0.0.1:8080", TOKEN: "secret"}
    dev_settings.share(choose(**kept).variables, Path(".playgraph"))
    monkeypatch.setattr(CodeServer, "is_running", lambda _: is_running)
    os.environ.update(own)

    follow_dev()

    assert Path(os.environ.get(OUT, "")).name == expected
    assert TOKEN not in os.environ
