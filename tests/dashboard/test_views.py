"""The views' data, against slow and obvious versions."""

from collections import Counter, defaultdict
from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import graphsvc
from graphsvc.analysis.layout import pack
from graphsvc.pipeline import view_network, view_summary
from graphsvc.pipeline.panel import load_panel
from graphsvc.pipeline.view_posts import strongest_posts
from graphsvc.pipeline.view_reasons import latest_reasons
from graphsvc.pipeline.view_report import report_data
from graphsvc.pipeline.view_steps import step_width
from graphsvc.plain import jsonable
from graphsvc.sample import START, generate
from graphsvc.vocabulary import EMOTIONS, SHARES

DAY = timedelta(days=1)


@pytest.fixture(scope="module")
def scored(tmp_path_factory):
    """Without labels, and with users whose latest States lie in different intervals."""
    with graphsvc.open(tmp_path_factory.mktemp("scored") / "graph") as graph:
        graph.ingest(*generate(users=120, days=10, posts_per_day=0.6, seed=5))
        graph.infer(text_model="fast")
        yield graph


@pytest.fixture
def reader(scored):
    with scored.store.reading() as reader:
        yield reader


@given(st.lists(st.integers(-(10**6), 10**6), min_size=1), st.integers(2, 30))
def test_steps_never_outnumber_the_limit(intervals, most):
    width = step_width(pl.Series(intervals), most)
    assert len({interval // width for interval in intervals}) <= most
    assert width == 1 or len(set(intervals)) > most


@settings(max_examples=15)
@given(st.lists(st.floats(0.4, 20), min_size=1, max_size=60))
def test_discs_do_not_overlap(radii):
    radius = np.sort(radii)[::-1]
    centres = pack(radius, np.random.default_rng(0).poisson(1, (len(radii),) * 2))
    for a, b in zip(*np.triu_indices(len(radii), 1), strict=True):
        assert np.linalg.norm(centres[a] - centres[b]) >= radius[a] + radius[b]


def test_merged_points_are_the_mean_share_of_their_states(reader, monkeypatch):
    monkeypatch.setattr(view_summary, "POINTS", 4)
    points = view_summary.timeline(reader)["points"]
    assert points.height <= 4 and points["states"].sum() == reader.count("State")
    for point in points.iter_rows(named=True):
        states = reader.states(*SHARES, start=point["start"], end=point["end"])
        assert [point[emotion] for emotion in EMOTIONS] == pytest.approx(states.mean().row(0), abs=1e-4)


def test_the_posts_behind_a_point_are_its_strongest_authors(reader):
    days = [START + day * DAY for day in range(4)]
    found = strongest_posts(reader, days[:-1], days[-1], 3)
    for emotion in EMOTIONS:
        for quotes, start, end in zip(found[emotion], days, days[1:], strict=False):
            best = reader.posts("user", emotion, start=start, end=end).group_by("user").max()[emotion]
            expected = [score for score in sorted(best, reverse=True)[:3] if score >= 0.1]
            assert [quote["score"] for quote in quotes] == pytest.approx(expected, abs=1e-3)


def test_a_community_has_the_mean_shares_of_its_members(reader, monkeypatch):
    monkeypatch.setattr(view_network, "PEOPLE", 30)
    stored = load_panel(reader)
    view = jsonable(view_network.network_view(reader, stored))
    community = dict(zip(stored.users, stored.community.tolist(), strict=True))
    start = datetime.fromisoformat(view["steps"][4]["start"])
    scores, posts = defaultdict(list), Counter()
    for user, written, *six in reader.states("user", "posts", *SHARES, start=start, end=start + DAY).rows():
        scores[community[user]].append(six)
        posts[community[user]] += written
    nodes, rows = view["communities"]["nodes"], view["communities"]["rows"][4]
    assert {nodes[row[0]]["community"]: row[1] for row in rows} == posts
    for node, _, *shares in rows:
        assert shares == pytest.approx(1000 * np.mean(scores[nodes[node]["community"]], axis=0), abs=0.6)

    people = [node["user"] for node in view["people"]["nodes"]]
    tied = {frozenset(pair) for pair in reader.ties().select("source", "target").rows()}
    assert len(people) == 30 and view["people"]["links"]
    assert all({people[a], people[b]} in tied for a, b in view["people"]["links"])


def test_a_reports_reasons_are_those_of_explain(scored, reader):
    latest = reader.states("user", "start").group_by("user").max().sort("start", "user")["user"]
    users = [*latest[:2], *latest[-2:]]
    found = latest_reasons(reader, users)
    for user in users:
        one = scored.explain(user, neighbours=1000)
        assert found[user]["start"] == one.start
        for part, odds in found[user]["parts"].items():
            expected = one.contributions.filter(part=part).select(EMOTIONS).sum().row(0)
            assert odds == pytest.approx(expected, abs=0.006), part


def test_a_users_page_on_each_store(graph):
    posts = {
        "id": ["1", "2", "3", "4"],
        "user": ["ann", "ann", "ann", "bob"],
        "time": ["2024-05-01T10:00Z", "2024-05-01T11:00Z", "2024-05-03T10:00Z", "2024-05-01T10:00Z"],
        "text": ["one", "two", "long " * 1000, "four"],
        "labels": ["joy", "anger", "joy", "fear"],
    }
    edges = {"source": ["ann", "ann", "bob"], "target": ["bob", "cy", "ann"], "weight": [2, 1, 3]}
    graph.ingest(pl.DataFrame(posts), pl.DataFrame(edges).with_columns(type=pl.lit("mention")))
    graph.infer(text_model="fast")
    ann = report_data(graph.store)["users"]["ann"]
    day = int(datetime(2024, 5, 1, tzinfo=UTC).timestamp())
    assert ann["timeline"] == [[day, 0, 2, 500, 0, 0, 500, 0, 0], [day + 172_800, 0, 1, 0, 0, 0, 1000, 0, 0]]
    assert (ann["written"], ann["joy"], ann["tied"]) == (3, 0.667, 2)
    tied = [(other["user"], other["out"], other["in"], other["score"]) for other in ann["neighbours"]]
    assert tied == [("bob", 2, 3, 1), ("cy", 1, 0, None)]
    assert [post["text"] for post in ann["posts"]] == ["long " * 80 + "…", "two", "one"]
