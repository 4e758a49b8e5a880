"""Helpers for tests on the local queue and on moto."""

from contextlib import contextmanager

import boto3
from botocore.exceptions import ClientError


def drain(queue):
    """Receive and delete all that waits."""
    waiting = queue.depth().waiting
    messages = queue.receive(waiting, 60, 60)
    assert queue.delete(messages) == []
    return messages


def client_error(code, operation="SomeCall"):
    return ClientError({"Error": {"Code": code, "Message": "as AWS words it"}}, operation)


@contextmanager
def mocked_aws(monkeypatch):
    """moto answers inside this process, and only for AWS's own addresses."""
    from moto import mock_aws

    for service in ("", "_SQS", "_SNS", "_S3", "_CLOUDWATCH"):
        monkeypatch.delenv(f"AWS_ENDPOINT_URL{service}", raising=False)
    monkeypatch.setenv("AWS_DEFAULT_REGION", "us-east-1")
    # Resetting boto3's session would load the service models again for each test.
    with mock_aws(config={"core": {"reset_boto3_session": False}}):
        yield boto3
