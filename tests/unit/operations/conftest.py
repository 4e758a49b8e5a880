import pytest

from tests.support.aws import mocked_aws


@pytest.fixture
def aws(monkeypatch):
    with mocked_aws(monkeypatch) as boto3:
        yield boto3
