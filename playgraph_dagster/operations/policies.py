"""Whether the policy of a key, queue or topic lets an AWS service act on it."""

import json
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import Any, Literal

from more_itertools import always_iterable

from playgraph_dagster.sources import aws

Service = Literal["sns", "cloudwatch"]

_MUST_MATCH = ("StringEquals", "StringLike", "ArnEquals", "ArnLike")
_KEY_ACTIONS = ("kms:GenerateDataKey", "kms:Decrypt")
_AWS_MANAGED = "its key is managed by AWS, and such a key's policy cannot be changed"


def statements(policy: str | None) -> Iterator[dict[str, Any]]:
    return always_iterable(json.loads(policy or "{}").get("Statement"), dict)


def admits(
    policy: str | None, service: Service, action: str, source_arn: str | None = None
) -> bool:
    """`source_arn` is the alarm or topic that the service acts for, where that is known.

    A condition that cannot be decided from here is taken to be in the service's favour.
    """
    # A service belongs to no account and no organization.
    known = {"aws:principalaccount": "", "aws:principalorgid": ""}
    if source_arn:
        account = source_arn.split(":")[4]
        known["aws:sourcearn"] = source_arn
        known |= {"aws:sourceaccount": account, "aws:sourceowner": account}
    effects = {
        statement.get("Effect")
        for statement in statements(policy)
        if _names(statement.get("Principal"), service)
        and any(fnmatchcase(action.lower(), p.lower()) for p in _all(statement.get("Action")))
        and _conditions_hold(statement, known)
    }
    return effects == {"Allow"}


def why_key_refuses(service: Service, key_id: str | None, region: str | None) -> str | None:
    if not key_id:
        return None
    if "alias/aws/" in key_id:  # Known without the permission to read keys.
        return _AWS_MANAGED
    kms = aws.client("kms", region)
    with aws.translated_errors(f"The key {key_id}"):
        key = kms.describe_key(KeyId=key_id)["KeyMetadata"]
        if key["KeyManager"] == "AWS":
            return _AWS_MANAGED
        if not key["Enabled"]:
            return f"its key {key['KeyId']} is disabled"
        policy = kms.get_key_policy(KeyId=key["Arn"], PolicyName="default")["Policy"]
    if all(admits(policy, service, action) for action in _KEY_ACTIONS):
        return None
    return f"the policy of its key {key['KeyId']} does not admit {service}.amazonaws.com"


def key_cure(service: Service) -> str:
    return (
        f"Use an enabled key of your own, whose policy allows {service}.amazonaws.com "
        "kms:GenerateDataKey* and kms:Decrypt."
    )


def _conditions_hold(statement: dict[str, Any], known: dict[str, str]) -> bool:
    return all(
        any(fnmatchcase(known[key.lower()], pattern) for pattern in _all(patterns))
        if operator in _MUST_MATCH and key.lower() in known
        else statement.get("Effect") == "Allow"
        for operator, condition in statement.get("Condition", {}).items()
        for key, patterns in condition.items()
    )


def _names(principal: Any, service: Service) -> bool:
    if not isinstance(principal, dict):
        return bool(principal == "*")
    # Some regions have a principal of their own, such as sns.ap-east-1.amazonaws.com.
    is_named = any(name.startswith(f"{service}.") for name in _all(principal.get("Service")))
    return is_named or "*" in _all(principal.get("AWS"))


def _all(one_or_many: Any) -> list[str]:
    return list(map(str, always_iterable(one_or_many)))
