"""Whether the policy of a key, queue or topic lets an AWS service act on it."""

import json
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import Any, Literal

from more_itertools import always_iterable

Service = Literal["sns", "cloudwatch"]

_MUST_MATCH = ("StringEquals", "StringLike", "ArnEquals", "ArnLike")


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
