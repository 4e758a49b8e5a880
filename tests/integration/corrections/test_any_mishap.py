"""After any sequence of work, slips and damage, a restore gives the last good build or refuses."""

import random
from contextlib import suppress
from pathlib import Path

import pytest

from playgraph_dagster.clock import utc_now
from playgraph_dagster.corrections import applying
from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.play import writer
from playgraph_dagster.play.upkeep import reset
from playgraph_dagster.purchases import writer as purchase_writer
from playgraph_dagster.purchases.settings import PurchaseSettings
from playgraph_dagster.records.layout import open_records
from tests.support import corrected
from tests.support.play_histories import milestones
from tests.support.play_model import NOW, expected_graph, query, reverse, stored_graph
from tests.support.purchase_model import line
from tests.support.records import build_now, take_now
from tests.support.seeds import seeds

USERS = ["user-ann", "user-bob", "user-cyd", "user-dee", "user-eve"]


class World:
    """The real graph, journal and output, beside what each of them must hold."""

    def __init__(self, database, graph, dice, wait_days):
        self.database, self.graph, self.dice, self.wait_days = database, graph, dice, wait_days
        self.outputs = open_records("out")
        self.held, self.backed_up = set(), set()  # Each ("play" or "bought", user, number).
        self.reversed, self.erased = [], set()
        self.is_lost, self.has_holes, self.damage = False, False, None

    def attempt(self, work, must_refuse=False):
        """Whether it was done. Only a loss or damage excuses a refusal."""
        try:
            work()
        except PlayGraphError:
            if not (must_refuse or self.has_holes or self.damage):
                raise
            return False
        assert not must_refuse
        return True

    def load(self):
        users = [user for user in self.dice.sample(USERS, 3) if user not in self.erased]
        new = {(kind, u, self.dice.randrange(9)) for kind in ("play", "bought") for u in users}
        writer.write(self.graph, events_of(new), NOW)
        lines = [line(n, n, 0, user) for kind, user, n in new if kind == "bought"]
        purchase_writer.write(self.graph, lines, NOW)
        self.held |= new

    def build(self):
        if self.attempt(lambda: build_now(self.graph, self.outputs), self.is_lost):
            self.backed_up = set(self.held)

    def build_at(self):
        self.attempt(lambda: take_now(self.graph, self.outputs, is_live=False), must_refuse=True)

    def erase(self):
        user = self.dice.choice(USERS[2:])
        if self.attempt(
            lambda: corrected.erase(self.graph, user), self.is_lost and not self.damage
        ):
            self.erased.add(user)
            self.held = {fact for fact in self.held if fact[1] != user}

    def reverse(self):
        for _, user, n in self.dice.sample(played := of_play(self.held), min(len(played), 1)):
            if self.attempt(
                lambda id=f"t{n}", user=user: corrected.reverse_by_hand(
                    self.graph, id, user, now=utc_now()
                ),
                self.is_lost and not self.damage,
            ):
                self.reversed.append(reverse(f"t{n}", NOW, user))

    def reset(self):
        user = self.dice.choice(USERS)
        reset.remove_pairs(self.graph, reset.pairs_of(self.graph, [user]))
        self.held -= {fact for fact in of_play(self.held) if fact[1] == user}

    def lose_the_graph(self):
        self.database.reset_with_schema()
        self.held, self.is_lost = set(), True

    def lose_a_user(self):
        """Only one of whom the backup has all, so that nothing excuses the next build."""
        user = self.dice.choice(USERS)
        theirs = {fact for fact in of_play(self.held) if fact[1] == user}
        if theirs and theirs <= self.backed_up:
            query(self.graph, "MATCH (:User {user_id: $id})-[r:PLAYS]->() DELETE r", id=user)
            self.held, self.has_holes = self.held - theirs, True
            with pytest.raises(PlayGraphError):
                take_now(self.graph, self.outputs)

    def damage_a_file(self):
        self.put_it_back()
        folder, pattern = self.dice.choice(
            [("out", "_complete.json"), ("out/snapshots", "*"), (".playgraph", "*.jsonl")]
        )
        files = [path for path in sorted(Path(folder).rglob(pattern)) if path.is_file()]
        for file in self.dice.sample(files, min(len(files), 1)):
            sound = file.read_bytes()
            at_a_lines_end = sound[: sound.rstrip().rfind(b"\n") + 1]
            spoiled = self.dice.choice([sound[:-1], at_a_lines_end, None])
            file.unlink() if spoiled is None else file.write_bytes(spoiled)
            self.damage = file, sound, spoiled

    def put_it_back(self):
        """Unless a build has replaced it or pruned its snapshot since."""
        if self.damage:
            (file, sound, spoiled), self.damage = self.damage, None
            if (file.read_bytes() if file.exists() else None) == spoiled:
                with suppress(FileNotFoundError):
                    file.write_bytes(sound)

    def apply(self):
        arguments = (corrected.journal(), PurchaseSettings(), corrected.approved, utc_now())
        self.attempt(lambda: applying.apply(self.graph, *arguments), self.is_lost)

    def wait(self):
        self.wait_days(self.dice.choice([1, 8]))

    def restore(self):
        try:
            corrected.restore(self.graph, self.outputs)
        except PlayGraphError as error:
            refusal = str(error)
        else:
            refusal = None
        if refusal:
            assert self.damage, refusal
            file = self.damage[0]
            assert file.name in refusal
            self.put_it_back()
            corrected.restore(self.graph, self.outputs)
        self.held |= {fact for fact in self.backed_up if fact[1] not in self.erased}
        self.is_lost = self.has_holes = False
        self.assert_holds()

    def assert_holds(self):
        expected = expected_graph([*events_of(self.held), *self.reversed])
        assert stored_graph(self.graph, with_scores=False)["edges"] == expected["edges"]
        rows = query(
            self.graph,
            "MATCH (u)-[r:PURCHASED]->() UNWIND r.receipt_ids AS id RETURN u.user_id AS user, id",
        )
        assert {(row["user"], row["id"]) for row in rows} == {
            (user, line(n, n).receipt_id) for kind, user, n in self.held if kind == "bought"
        }
        assert self.erased.isdisjoint(stored_graph(self.graph)["users"])


def of_play(facts):
    return sorted(fact for fact in facts if fact[0] == "play")


def events_of(facts):
    return [milestones(1, user, start=n)[0] for _, user, n in of_play(facts)]


STEPS = ["load", "build", "damage_a_file"] * 3 + ["erase", "reverse", "wait", "restore"] * 2
STEPS += ["build_at", "reset", "lose_the_graph", "lose_a_user", "apply", "put_it_back"]


@seeds(1, 20)
def test_no_sequence_loses_the_backup_or_brings_an_erased_user_back(
    database, graph, wait_days, seed
):
    dice = random.Random(seed)
    world = World(database, graph, dice, wait_days)

    for step in ["load", "build", *dice.sample(STEPS, len(STEPS)), "lose_the_graph", "restore"]:
        print(step)
        getattr(world, step)()

    world.put_it_back()
    world.build()
    assert [trace for user in world.erased for trace in corrected.traces_of(user, graph)] == []
