import json
from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner

import graphsvc
from graphsvc.cli.commands.explain import command
from graphsvc.errors import InputError, NotFoundError
from graphsvc.inference.baselines import count_totals
from graphsvc.inference.factor_graph import local_field
from graphsvc.inference.model import Model
from graphsvc.inference.odds import sigmoid
from graphsvc.pipeline.explain import explain
from graphsvc.pipeline.network import state_network, stored_clock
from graphsvc.pipeline.states import summary_of
from graphsvc.vocabulary import EMOTIONS
from tests.inference.planted import with_states

FIRST = datetime(2024, 3, 1, tzinfo=UTC)
TEXTS = ["I am furious, I hate this", "What a wonderful, happy day"]


def estimate_silent(model, network, totals, user, interval):
    """The estimate from the whole network, which `explain` must reach from a neighbourhood."""
    extended, rows = with_states(network, user, interval)
    return sigmoid(local_field(model, model.features(extended, totals))[rows])


def load(graph):
    """Three circles that each share a mood for a day, some labels, ties that form over time, and a lurker."""
    random = np.random.default_rng(0)
    mood, posts = random.integers(2, size=(3, 6)), []
    for number in range(260):
        user, day = random.integers(24), random.integers(6)
        text = TEXTS[mood[user % 3, day] ^ (random.random() < 0.25)]
        labelled = (user // 3 + day) % 2 or number % 7 == 0
        label = ("anger", "joy")[mood[user % 3, day]] if labelled else ""
        time = FIRST + timedelta(days=int(day), hours=12)
        posts.append((str(number), f"u{user}", time.isoformat(), text, label, "en"))
    edges = [("lurker", "u0", "follow", None), ("lurker", "u3", "follow", None), ("u0", "u0", "reply", None)]
    for source, step, day in random.integers([0, 1, 0], [24, 8, 8], (70, 3)).tolist():
        time = (FIRST + timedelta(days=day, hours=6)).isoformat() if day < 6 else None
        edges.append((f"u{source}", f"u{(source + 3 * step) % 24}", "mention" if time else "follow", time))
    graph.ingest(
        pl.DataFrame(posts, ["id", "user", "time", "text", "labels", "lang"], orient="row"),
        pl.DataFrame(edges, ["source", "target", "type", "time"], orient="row"),
    )


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = str(tmp_path_factory.mktemp("explain") / "graph")
    with graphsvc.open(path) as graph:
        load(graph)
        graph.infer("1d", text_model="fast", time_zone="America/New_York")
    return path


def assert_adds_up(found):
    free = [emotion for emotion in EMOTIONS if emotion not in found.given]
    sums = [found.contributions[emotion].sum() for emotion in free]
    np.testing.assert_allclose(sigmoid(np.array(sums)), [found.emotions[name] for name in free], atol=1e-4)


@pytest.mark.parametrize("without", [[], ["text"]])
def test_the_neighbourhood_reproduces_what_the_whole_graph_gave(graph, without):
    load(graph)
    model = Model.from_parameters(graph.infer("1d", text_model="fast", without=without).parameters)
    with graph.store.reading() as reader:
        clock = stored_clock(reader)
        states, parts = summary_of(reader.states(), clock), set()
        for state in states.gather_every(19).iter_rows(named=True):
            found = explain(reader, state["user"], state["start"] + timedelta(hours=5), neighbours=1)
            assert found.emotions == {emotion: state[emotion] for emotion in EMOTIONS}
            assert_adds_up(found)
            parts |= set(found.contributions["part"])
        assert {"base", "user", "interval", "history", "neighbour", "other neighbours"} <= parts
        assert "drift" not in parts

        network, users = state_network(states, reader.ties(), clock)
        for user, time in (("lurker", FIRST + timedelta(days=4)), ("u1", FIRST + timedelta(days=6))):
            found = explain(reader, user, time)
            place = np.array([users.index_of(user)]), np.array([clock.index_of(time)])
            whole = estimate_silent(model, network, count_totals(network, model.factors), *place)
            assert (found.evidence, found.posts) == ("network", 0)
            np.testing.assert_allclose(list(found.emotions.values()), whole[0], atol=1e-5)
            assert_adds_up(found)


def test_per_user_weights_are_one_more_row_and_other_methods_are_refused(tmp_path):
    with graphsvc.open(tmp_path / "graph") as graph:
        load(graph)
        with pytest.raises(NotFoundError, match="graphsvc infer"):
            graph.explain("u1")
        graph.infer("1d", text_model="fast", per_user=True)
        explained = [graph.explain(f"u{number}") for number in range(0, 24, 5)]
        assert any("personal" in found.contributions["part"] for found in explained)
        for found in explained:
            assert_adds_up(found)
        graph.infer(method="wvrn")
        with pytest.raises(NotFoundError, match="--method factor-graph"):
            graph.explain("u1")


def test_times_are_in_the_zone_of_the_graph(folder):
    with graphsvc.open(folder) as graph:
        assert graph.explain("u1", "2024-03-02").start == datetime(2024, 3, 2, 5, tzinfo=UTC)
        assert graph.explain("lurker").start == datetime(2024, 3, 6, 5, tzinfo=UTC)
        for bad in ("tomorrow", "9999-12-31"):
            with pytest.raises(InputError, match="time"):
                graph.explain("u1", bad)
        with pytest.raises(NotFoundError, match="nobody"):
            graph.explain("nobody")


def test_the_command_prints_each_form(folder):
    def run(*arguments):
        return (
            CliRunner().invoke(command, ["lurker", "--db", folder, "--at", "2024-03-03", *arguments]).stdout
        )

    assert "Evidence: network" in run() and "= probability" in run()
    assert run("--csv").startswith("part,source,start,anger")
    rows = json.loads(run("--json"))["contributions"]
    assert {row["source"] for row in rows if row["part"] == "neighbour"} == {"u0", "u3"}
