import json
import os
import re
import shlex
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path
from threading import Barrier

import dagster as dg
import numpy as np
import pandas as pd
import pytest

from playgraph_dagster.clock import DAY_MS, iso, to_ms, utc_now
from playgraph_dagster.definitions import build_definitions
from playgraph_dagster.insights.audiences import building, definitions
from playgraph_dagster.insights.campaigns.dividing import divide
from playgraph_dagster.insights.campaigns.lists import ListFiles
from playgraph_dagster.play import writer
from playgraph_dagster.purchases import writer as purchase_writer
from playgraph_dagster.records.layout import open_records
from playgraph_dagster.snapshots.asking import open_snapshot
from tests.support.bought import purchases
from tests.support.corrected import erase, restore, traces_of
from tests.support.habits import as_play, events, save_snapshot
from tests.support.played import NOW, day, install, milestone
from tests.support.records import take

USERS = [f"user-{n:03}" for n in range(200)]
DAILY = {"audience": "lapsed-players", "params": {"game": "go", "days": 14}, "holdout": 30}
PAGE = Path(__file__).parents[3] / "docs" / "campaigns.md"


@pytest.fixture
def outputs(graph):
    os.environ.update(PLAYGRAPH_RECORDS_OUT="out", PLAYGRAPH_RECORDS_PLAYER_FILES="false")
    return open_records("out")


def snapshot_of(outputs, *rows, on=0):
    """All of `USERS` have lapsed. A row is a user, a game and the days on which they played."""
    frame = events(*((user, "go", -40) for user in USERS), *rows)
    return save_snapshot(outputs, as_play(frame), at=day(on))


def save(cli, *more, days=14, file="list.csv"):
    asked = ("lapsed-players", "--param", "game=go", "--param", f"days={days}")
    return cli("audience", *asked, "--save", file, "--json", *more)


def ids(path):
    return set(pd.read_csv(path, dtype=str)["user_id"])


def by_outcome(cli, *words):
    return {row["outcome"]: row for row in cli("campaign", *words, "--json").json}


def test_a_campaign_over_several_builds_equals_a_calculation_in_pandas(
    graph, database, outputs, cli
):
    dice = np.random.default_rng(0)
    played = [
        milestone(user, game, int(on), int(dice.integers(1, 500)))
        for user in USERS
        for game in ("go", "chess")
        for on in set(dice.integers(-40, 30, size=2))
    ]
    bought = [
        i for u in USERS for i in purchases(u, "Tea", *set(dice.integers(30, size=2).tolist()))
    ]
    writer.write(graph, played, NOW)
    purchase_writer.write(graph, bought, NOW)
    Path("no.txt").write_text("\n".join(USERS[:20]))
    entries = {}
    for on, more in [(0, ()), (4, ("--exclude", "no.txt")), (9, ("--exclude", "no.txt")), (20, ())]:
        take(graph, outputs, day(on))
        save(cli, "--holdout", "30", "--campaign", "Win back", *more, days=14 + on % 2)
        for held_out, path in ((False, "list.csv"), (True, "list.holdout.csv")):
            for user in ids(path):
                assert entries.setdefault(user, (on, held_out))[1] == held_out
    take(graph, outputs, day(25))
    erase(graph, *(gone := sorted(entries)[:3]))

    result = cli("campaign", "win BACK", "--json")

    members = pd.DataFrame(entries, ["on", "held_out"]).T.drop(gone).astype(int)
    counted = members[members["on"] + 14 <= 25].copy()
    assert members["on"].nunique() == 4
    assert f"Not counted: {len(members) - len(counted)} member(s) whose 14" in result.stderr

    def within(rows):
        frame = pd.DataFrame(rows).join(counted, on="user_id", how="inner")
        days = (frame["at_ms"] - to_ms(NOW)) / DAY_MS - frame["on"]
        return frame[(days > 0) & (days <= 14)]

    milestones, visits = within(played), within(bought).groupby("user_id").size()
    counted["points"], counted["visits"] = milestones.groupby("user_id")["points"].sum(), visits
    counted["played"], counted["bought"] = counted["points"].notna(), counted["visits"].notna()
    counted["played_game"] = counted.index.isin(milestones.query("app_id == 'go'")["user_id"])
    groups = counted.drop(columns="on").fillna(0).groupby("held_out")
    for row in result.json:
        means = groups.mean()[row["outcome"]].tolist()
        assert [row["treated"], row["held_out"]] == groups.size().tolist()
        assert [row["treated_mean"], row["held_out_mean"]] == pytest.approx(means)
        assert row["difference"] == pytest.approx(means[0] - means[1])
        assert row["difference_at_least"] < row["difference"] < row["difference_at_most"]
    assert {row["outcome"] for row in result.json} == set(groups.mean().columns)

    listed = "SELECT user_id, held_out, entered_at, app_id FROM campaign_members"
    recorded = cli("sql", listed, "--json").json
    assert {row["user_id"] for row in recorded} == set(members.index)
    for path in Path().glob("list*.csv"):
        path.unlink()
    Path("no.txt").unlink()
    assert cli("records", "build").exit_code == 0
    assert traces_of(gone[0], graph) == []
    assert "Win back" in Path("out/ops/report.html").read_text()
    database.reset_with_schema()
    restore(graph, outputs)
    assert cli("sql", listed, "--json").json == recorded


def test_a_group_follows_from_the_name_and_the_user_and_is_never_lost(outputs, cli):
    snapshot_of(outputs)
    preview = cli("audience", "lapsed-players", "--param=days=1", "--holdout=10", "--json").json
    assert cli("campaign", "--json").json == []

    first = save(cli, "--holdout", "10")

    held_out = ids("list.holdout.csv")
    assert preview["held_out"] == first.json["held_out"] == len(held_out) > 10
    assert re.search(r"can show a rise of \d+ points or more", first.stderr)
    snapshot_of(outputs, *((user, "go", 0.5) for user in held_out), on=1)
    assert save(cli, "--holdout", "10").json["held_out"] == 0
    snapshot_of(outputs, on=2)
    for more in (("--holdout", "60"), ("--holdout", "0"), ()):
        save(cli, *more, days=15)
        assert (ids("list.holdout.csv"), ids("list.csv")) == (held_out, set(USERS) - held_out)
    plain = save(cli, file="all.csv")
    assert (ids("all.csv"), f"has {len(held_out)} user(s) who" in plain.stderr) == ({*USERS}, True)
    save(cli, "--holdout", "50", "--campaign", "spring")
    assert save(cli).json["campaign"] == "spring"
    sizes = {row["campaign"]: row["held_out"] for row in cli("campaign", "--json").json}
    assert sizes == {"lapsed-players": len(held_out), "spring": len(ids("list.holdout.csv"))}


def test_a_file_that_is_used_again_goes_on_with_its_own_audiences_campaign(outputs, cli):
    snapshot_of(outputs)
    save(cli, "--holdout", "20", "--campaign", "winback")
    held_out = ids("list.holdout.csv")
    top = ("top-earners", "--param=days=99", "--param=count=999", "--save=list.csv", "--json")

    assert cli("audience", *top, "--holdout=20").json["campaign"] == "top-earners"
    Path("list.holdout.csv").unlink()

    assert (save(cli).json["campaign"], ids("list.holdout.csv")) == ("winback", held_out)


def test_a_list_that_is_taken_in_keeps_its_own_share(outputs, cli):
    """A tenth was held out, and then half of those who all come back by themselves."""
    late = [(f"late-{n}", "go", -13, 4) for n in range(200)]
    snapshot_of(outputs, *late)
    Path("list.holdout.csv").write_text("\n".join(["user_id", *USERS[:20]]))
    Path("list.csv").write_text("\n".join(["user_id", *USERS[20:]]))
    snapshot_of(outputs, *late, on=2)
    save(cli, "--holdout", "50")
    snapshot_of(outputs, *late, on=20)

    played = by_outcome(cli, "lapsed-players")["played"]

    assert (played["treated"] + played["held_out"], abs(played["difference"]) < 0.1) == (400, True)


def test_a_damaged_record_keeps_no_other_from_an_erasure_or_from_its_list(graph, outputs, cli):
    writer.write(graph, [install(user, "go", -40) for user in USERS[:30]], NOW)
    os.environ["PLAYGRAPH_AUDIENCES"] = json.dumps({"first": DAILY, "second": DAILY})
    cli("records", "build")
    Path("out/campaigns/first.members.parquet").write_text("damaged")
    erase(graph, USERS[0])

    built = cli("records", "build")

    assert (built.exit_code, "campaign first may name an erased" in built.stderr) == (1, True)
    assert [path for path in traces_of(USERS[0], graph) if "first" not in path] == []
    assert {path.name for path in Path("out/audiences").glob("*.csv")} == {
        "second.csv",
        "second.holdout.csv",
    }


def test_a_share_that_changes_does_not_pass_for_an_effect(outputs, cli):
    """Those who enter later all come back by themselves, and more of them are held out."""
    late = [(f"late-{n}", "go", -12, 4) for n in range(200)]
    for on, share, rows in [(-20, 0, [("early", "go", -50)]), (0, 10, late), (3, 60, late)]:
        snapshot_of(outputs, *rows, on=on)
        save(cli, "--holdout", share, "--campaign", "c", days=25 if on < 0 else 14)
    snapshot_of(outputs, *late, on=20)

    result = cli("campaign", "c", "--json")

    played = result.json[0]
    assert played["difference_at_least"] < 0 < played["difference_at_most"]
    assert "too few to tell: only a rise of" in played["verdict"]
    assert "1 member(s) who entered while nobody was held out" in result.stderr


def test_a_daily_campaigns_asset_has_its_result_as_numbers(outputs, cli, instance):
    os.environ["PLAYGRAPH_AUDIENCES"] = json.dumps({"winback": DAILY})
    job = build_definitions().resolve_job_def("build_daily_records")

    def shown():
        chosen = [dg.AssetKey("audience_winback")]
        result = job.execute_in_process(instance=instance, asset_selection=chosen)
        return result.asset_materializations_for_node("audience_winback")[0].metadata

    snapshot_of(outputs)
    assert "played_difference" not in shown()
    mailed = sorted(ids("out/audiences/winback.csv"))
    snapshot_of(outputs, *((user, "go", 1) for user in mailed[::2]), on=14)

    later = shown()

    assert later["played_difference"].value == len(mailed[::2]) / len(mailed)
    assert later["played_difference_at_least"].value > 0.3
    assert by_outcome(cli, "winback")["played"]["verdict"].startswith(
        "The campaign raised it by 50"
    )
    assert by_outcome(cli, "winback", "--days", "15")["played"]["treated"] == 0


def test_groups_whose_sizes_do_not_fit_the_share_are_doubted(outputs, cli):
    snapshot_of(outputs)
    cli("audience", "lapsed-players", "--param=days=1", "--holdout=30", "--save", "a.csv")
    Path("out/campaigns/lapsed-players.members.parquet").unlink()
    save(cli, "--holdout", "30", "--exclude", "a.holdout.csv")

    verdict = by_outcome(cli, "lapsed-players")["played"]["verdict"]

    assert re.search(r"Warning: 0 of \d+ are held out, where the share implies about", verdict)


@pytest.mark.parametrize("someone_is_erased", [False, True])
def test_an_upgrade_mails_no_control_group(graph, outputs, cli, someone_is_erased):
    everybody = ["=formula", *USERS[:60]]
    writer.write(graph, [install(user, "go", -40) for user in everybody], NOW)
    take(graph, outputs, yesterday := utc_now() - timedelta(days=1))
    os.environ["PLAYGRAPH_AUDIENCES"] = json.dumps({"winback": DAILY})
    Path("out/audiences").mkdir()
    for stem in ("out/audiences/winback", "list"):
        Path(f"{stem}.holdout.csv").write_text("\r\n".join(["user_id", "'=formula", *USERS[:19]]))
        pd.DataFrame({"user_id": USERS[19:60]}).to_parquet(f"{stem}.parquet")
    gone = {USERS[0]} if someone_is_erased else set()
    if gone:
        erase(graph, *gone)

    assert cli("records", "build").exit_code == 0
    save(cli)

    for stem in ("out/audiences/winback", "list"):
        assert ids(f"{stem}.holdout.csv") == {"'=formula", *USERS[:19]} - gone
        assert ids(f"{stem}.csv") == set(USERS[19:60])
    (daily,) = (row for row in cli("campaign", "--json").json if row["campaign"] == "winback")
    assert daily["members"] == 61 - len(gone)
    assert gone or daily["last_entry"] == iso(yesterday)  # An erasure removes that snapshot.
    Path("other.holdout.csv").write_text(f"user_id\n{USERS[30]}\n")
    refused = save(cli, "--holdout", "10", file="other.csv")
    assert ("a campaign of its own" in refused.stderr, Path("other.csv").exists()) == (True, False)


def test_two_saves_at_once_both_reach_the_record(outputs, cli):
    snapshot = snapshot_of(outputs, *((f"other-{n}", "chess", -40) for n in range(100)))
    audience, together = definitions.find("lapsed-players", None), Barrier(2, timeout=60)

    def run(game):
        request = building.AudienceRequest(audience, {"game": [game], "days": ["1"]}, None)
        with open_snapshot(outputs, snapshot, 256, ()) as opened:
            built = building.build(opened, request)
            together.wait()
            divide(built, outputs, ListFiles.at(f"{game}.csv"), "both", 10)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(run, ["go", "chess"]))

    assert cli("campaign", "--json").json[0]["members"] == 300


def test_a_save_that_fails_enters_nobody_and_a_damaged_record_mails_nobody(outputs, cli):
    snapshot_of(outputs)
    Path("a file").touch()
    assert save(cli, "--holdout", "10", file="a file/list.csv").exit_code == 2
    assert "Save an audience with --holdout first" in cli("campaign", "winback").stderr
    save(cli, "--holdout", "10")
    assert "The nearest are lapsed-players" in cli("campaign", "lapsed").stderr
    record = Path("out/campaigns/lapsed-players.members.parquet")
    record.write_bytes(record.read_bytes()[:-9])

    for result in (save(cli, "--holdout", "10", file="new.csv"), cli("campaign", "lapsed-players")):
        assert (result.exit_code, "members.parquet is damaged" in result.stderr) == (2, True)
    assert not Path("new.csv").exists()


def test_the_page_takes_an_analyst_from_an_audience_to_its_result(graph, cli, wait_days):
    writer.write(graph, [install(u, "s", -40, app_name="Solitaire") for u in USERS], NOW)
    os.environ["PLAYGRAPH_RECORDS_PLAYER_FILES"] = "false"
    Path("opted-out.csv").write_text(USERS[0])
    printed = []

    for block in re.findall(r"```sh\n(.*?)```", PAGE.read_text(), re.DOTALL):
        for line in re.findall(r"^(?:playgraph|export) .*?(?=\n\w|\n?\Z)", block, re.M | re.S):
            command, *words = shlex.split(line.replace("\\\n", ""), comments=True)
            if command == "export":
                os.environ.update([words[0].split("=", 1)])
                continue
            printed.append(result := cli(*words))
            assert result.exit_code == 0, (line, result.stderr)
            if "--save" in words:
                wait_days(14)

    assert re.search(r"played +\d+ +\d+ .* too few to tell", "".join(r.stdout for r in printed))
    assert ids("winback.csv") | ids("winback.holdout.csv") == set(USERS[1:])
