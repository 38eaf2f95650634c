import os

from py2neo.ogm import Repository

import graphsvc
from graphsvc.ogm import Post, State, User
from tests.graphs import edges, posts


def test_py2neo_reads_users_posts_and_states(neo4j_url):
    with graphsvc.open(neo4j_url) as graph:
        graph.ingest(
            posts("1|a|2024-03-01T10:00Z|hello||joy", "2|a|2024-03-02|oh||fear"), edges("a|b|follow")
        )
        graph.infer(text_model="fast")
    repository = Repository(neo4j_url, auth=("neo4j", os.environ["NEO4J_PASSWORD"]))

    user = repository.get(User, "a")
    assert [followed.id for followed in user.follows] == ["b"]
    assert sorted(state.dominant for state in user.states) == ["fear", "joy"]
    post = repository.get(Post, "1")
    assert (post.text, post.labels, [author.id for author in post.author]) == ("hello", ["joy"], ["a"])
    assert post.time.iso_format().startswith("2024-03-01T10:00:00")
    first = repository.match(State).where("_.joy = 1").first()
    assert [state.fear_share for state in first.next] == [1]
