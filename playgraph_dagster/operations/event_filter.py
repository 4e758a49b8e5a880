"""A subscription's filter, read as SNS reads it: every key must match, in its exact case."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from typing import Any, Self

from more_itertools import always_iterable

from playgraph_dagster.ingestion.names import normalise
from playgraph_dagster.sources.sns import EVENT_TYPE_ATTRIBUTE

EVENT_TYPES = ("POINTS_AWARDED", "APP_INSTALL", "POINTS_REVERSED")

Policy = dict[str, Any]


@dataclass(frozen=True)
class EventFilter:
    policy: Policy
    is_on_body: bool = False

    @classmethod
    def of(cls, subscription: Mapping[str, str]) -> Self:
        policy = json.loads(subscription.get("FilterPolicy") or "{}")
        return cls(policy, subscription.get("FilterPolicyScope") == "MessageBody")

    @property
    def type_key(self) -> str:
        return "eventType" if self.is_on_body else EVENT_TYPE_ATTRIBUTE

    def dropped_types(self) -> list[str]:
        """Even for events that satisfy `other_keys`."""
        return [kind for kind in EVENT_TYPES if not self._passes(self.policy, kind)]

    def needs_type_key(self) -> bool:
        """An event may give its type in the body alone, or in the attribute alone."""
        if self.is_on_body:
            return not self._passes(self.policy, None)
        # Not even `"exists": false` matches a message that has no attribute at all.
        return any(map(_names_type, _keys(self.policy)))

    def other_keys(self) -> list[str]:
        """Only the publisher knows whether its events have them."""
        return sorted({key for key in _keys(self.policy) if not _names_type(key)})

    def mended(self, by_attribute: bool) -> Self:
        """The scope stays, and so do the conditions on other keys."""
        if self.is_on_body and not (self.dropped_types() or self.needs_type_key()):
            return self
        policy = {key: rules for key, rules in self.policy.items() if not _names_type(key)}
        if self.is_on_body or by_attribute:
            policy[self.type_key] = [*EVENT_TYPES, {"exists": False}]
        return replace(self, policy=policy)

    def _passes(self, policy: Policy, kind: str | None) -> bool:
        def holds(key: str, rules: Any) -> bool:
            if key == "$or":
                return any(self._passes(branch, kind) for branch in rules)
            value = kind if key == self.type_key else None
            return not _names_type(key) or any(_matches(rule, value) for rule in rules)

        return all(holds(key, rules) for key, rules in policy.items())


def _names_type(key: str) -> bool:
    return normalise(key) == normalise(EVENT_TYPE_ATTRIBUTE)


def _keys(policy: Policy) -> Iterator[str]:
    for key, rules in policy.items():
        yield from (inner for branch in rules for inner in _keys(branch)) if key == "$or" else [key]


def _matches(rule: object, value: str | None) -> bool:
    if value is None:
        return rule == {"exists": False}
    match rule:
        case {"exists": exists}:
            return bool(exists)
        case {"prefix": str(text)}:
            return value.startswith(text)
        case {"suffix": str(text)}:
            return value.endswith(text)
        case {"equals-ignore-case": str(text)}:
            return value.lower() == text.lower()
        case {"wildcard": str(pattern)}:
            return fnmatchcase(value, pattern)
        case {"anything-but": others}:
            return not any(_matches(other, value) for other in always_iterable(others, (str, dict)))
    return rule == value
