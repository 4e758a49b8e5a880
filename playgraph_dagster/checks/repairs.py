"""What a repair found, and what it had to leave."""

from collections.abc import Iterable

from playgraph_dagster.checks.check import Check, Inspection

REPAIR = "Run `playgraph repair` or launch repair_job. Neither removes an event."

_USERS_NAMED = 20
_ACCEPT = (
    "Nothing is counted twice. If the events are gone for good, or the counter was simply wrong, "
    "repair with --accept-loss (accept_loss in the job)."
)


def counter_cure(load_again: str) -> str:
    return (
        f"{REPAIR} A counter that says more than the stored events stays red after that, because "
        f"some may be lost. Then load that user's history again: {load_again}. {_ACCEPT}"
    )


class Repairs:
    """The same checks, before and after. Whatever fails after cannot be derived."""

    def __init__(self, checks: Iterable[Check], by_hand: str, load_again: str) -> None:
        """`by_hand` gives the steps for damaged events, and `load_again` those for lost ones."""
        checks = list(checks)
        self.found, self.left = Inspection(checks), Inspection(checks)
        self.users_with_losses: set[str] = set()
        self._by_hand, self._load_again = by_hand, load_again

    def counts(self) -> dict[str, int]:
        return {
            name: sum(check.offender_count for check in inspection.results())
            for name, inspection in (("found", self.found), ("left", self.left))
        }

    def steps(self) -> list[str]:
        """What a person must do about all that is left."""
        steps = []
        if users := sorted(self.users_with_losses):
            more = f" and {len(users) - _USERS_NAMED} more" if len(users) > _USERS_NAMED else ""
            steps.append(
                f"Events of {', '.join(map(repr, users[:_USERS_NAMED]))}{more} may be lost: the "
                "counters say more than what is stored, and were not lowered. "
                f"Load their history again: {self._load_again}. {_ACCEPT}"
            )
        if any(row.get("user_id") not in self.users_with_losses for row in self.left.rows()):
            steps.append(self._by_hand)
        return steps
