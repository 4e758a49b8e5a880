"""Only names are judged here: no test connects to any of these addresses."""

import re

import pytest

from playgraph_dagster.local.elsewhere import leading_away
from tests.support.settings_page import current_page

ON_AWS = {
    "PLAYGRAPH_STAGING_URL": "s3://bucket/staging",
    "--out": "s3://bucket/records",
    "PLAYGRAPH_QUEUE_URL": "https://sqs.us-east-1.amazonaws.com/123456789012/play",
    "PLAYGRAPH_ALERT_TOPIC_ARN": "arn:aws:sns:us-east-1:123456789012:alerts",
}


def test_every_setting_that_takes_an_address_is_judged():
    names = re.findall(
        r"^\| `(PLAYGRAPH_\w+(?:URL|ARN|OUT|BROKERS))`", current_page(), re.MULTILINE
    )

    names.remove("PLAYGRAPH_UI_URL")  # It is only shown, as a link in alerts.
    # They say who may ask the assistant, which writes nothing.
    names = [name for name in names if not name.startswith("PLAYGRAPH_MCP_")]
    assert len(names) > 10
    assert leading_away(dict.fromkeys(names, "s3://bucket.invalid")) == sorted(names)


@pytest.mark.parametrize(
    "given",
    [
        ON_AWS,
        {"PLAYGRAPH_KAFKA_RECEIPT_BROKERS": "localhost:9092,kafka.invalid:9092"},
        {"PLAYGRAPH_SNOWFLAKE_ACCOUNT": "myorg-myaccount"},
        {"PLAYGRAPH_PRODUCT_SERVICE_URL": "https://localhost.invalid"},
        {"PLAYGRAPH_HISTORY_SERVICE_URL": "https://localhost@history.invalid"},
    ],
)
def test_what_points_off_this_machine_is_named(given):
    assert leading_away(given) == sorted(given)


@pytest.mark.parametrize(
    "given",
    [
        ON_AWS | {"AWS_ENDPOINT_URL": "http://127.0.0.1:9000"},
        {"PLAYGRAPH_RECORDS_OUT": "s3://bucket", "AWS_ENDPOINT_URL_S3": "http://localhost:9000"},
        {"PLAYGRAPH_RECORDS_OUT": "records", "PLAYGRAPH_DLQ_URL": "http://[::1]:9324/0/dlq"},
        {"PLAYGRAPH_KAFKA_RECEIPT_BROKERS": "localhost:9092, 127.0.0.1:9093"},
        {"PLAYGRAPH_SNOWFLAKE_ACCOUNT": "local", "PLAYGRAPH_SNOWFLAKE_URL": "http://127.0.0.1:1"},
    ],
)
def test_what_stays_on_this_machine_is_not(given):
    assert leading_away(given) == []
