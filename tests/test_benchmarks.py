"""The benchmark command still runs, and its bare load writes what graphsvc writes."""

import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

pytest.importorskip("resource")

from benchmarks import bare  # noqa: E402
from benchmarks.inputs import Inputs  # noqa: E402
from benchmarks.measuring import Cost, run  # noqa: E402
from benchmarks.results import Results  # noqa: E402
from benchmarks.sites import Site  # noqa: E402

POSTS = 600


@pytest.fixture(scope="module")
def kept(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kept")
    options = f"--posts {POSTS} --store embedded --interface python --skip classify-* evaluate train".split()
    command = [sys.executable, "-m", "benchmarks", *options, "--keep", folder]
    done = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return folder


def test_features_are_timed_beside_the_bare_store(kept):
    timed = {key[2:] for key in Results(kept / "results.jsonl").costs}
    assert {
        ("infer", "python"),
        ("restore", "python"),
        ("load", "bare"),
        ("query:top_users", "bare"),
    } <= timed


def test_the_bare_load_writes_every_row(kept, tmp_path):
    inputs = Inputs(kept / str(POSTS), POSTS)
    with closing(Site(tmp_path, "embedded", inputs)) as site:
        bare.load(site, bare.tables(site))
        with bare.connected(site.out / "bare.lbug") as connection:
            rows = {
                table: connection.execute(bare.whole(table)).get_as_pl()
                for table in ("Post", "POSTED", "FOLLOWS", "State", "HAS_STATE", "NEXT")
            }
    posts, follows = (len(file.read_bytes().splitlines()) - 1 for file in inputs.files)
    states = rows["State"].height
    expected = [posts, posts, follows, states, states, states - rows["State"]["user"].n_unique()]
    assert states and [table.height for table in rows.values()] == expected


def test_gaps_are_ranked_by_seconds_lost(tmp_path, capsys):
    earlier = Results(tmp_path / "results.jsonl")
    for feature, interface, seconds in [
        ("export", "python", 1.0),
        ("export", "bare", 0.1),
        ("ingest", "python", 4.0),
        ("infer", "python", 6.0),
        ("load", "bare", 5.0),
    ]:
        earlier.add((10, "embedded", feature, interface), Cost(seconds, 0))
    Results(earlier.file).summarise(10, "embedded")
    last = [line.split()[-3:] for line in capsys.readouterr().out.splitlines()[-2:]]
    assert last == [["+5.000", "s", "2.0x"], ["+0.900", "s", "10.0x"]]


def test_peak_memory_is_that_of_the_command_alone():
    held = b"x" * 200_000_000
    peak = run(sys.executable, "-S", "-c", "b'x' * 50_000_000").cost.megabytes
    assert 50 < peak < len(held) / 2e6
