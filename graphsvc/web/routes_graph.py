"""Routes that read the graph: users, the network, runs and queries."""

from operator import itemgetter
from typing import Any

from flask import Response
from pydantic import BaseModel, ConfigDict, Field, JsonValue

from graphsvc.pipeline.job_kinds import run_result
from graphsvc.pipeline.queries import named_queries, run_named
from graphsvc.pipeline.runs import find_run
from graphsvc.pipeline.status import status as graph_status
from graphsvc.store.session import Answer
from graphsvc.web import limits, shapes
from graphsvc.web.access import reads_only, signed_in
from graphsvc.web.paging import Emotion, Paged, Period, Series, Strict
from graphsvc.web.replies import json_reply
from graphsvc.web.sandbox import answer_json
from graphsvc.web.service import service
from graphsvc.web.spec import Routes

routes = Routes("graph", __name__, url_prefix="/api")
Json = dict[str, Any]


class Ranking(Period):
    emotion: Emotion = "anger"


class Moment(Strict):
    time: str | None = Field(None, description="By default the user's latest. Without a zone, the graph's.")
    neighbours: int = Field(10, ge=0, le=1000, description="How many to name. The rest are summed.")


class Cypher(Strict):
    cypher: str = Field(examples=["MATCH (u:User) RETURN count(*) AS users"])
    params: dict[str, JsonValue] = {}
    max_rows: int = Field(limits.PAGE_ROWS, ge=1, le=limits.QUERY_ROWS)


class QueryParameters(BaseModel):
    model_config = ConfigDict(extra="allow")
    max_rows: int = Field(limits.PAGE_ROWS, ge=1, le=limits.QUERY_ROWS)


def _run(name: str, given: Json, max_rows: int | None = None) -> Answer:
    with service().store.reading() as reader:
        return run_named(reader, name, given, max_rows, service().limits.query_seconds)


def _page(name: str, query: Paged, **more: Any) -> Json:
    """One page of a named query, which is kept for the next pages."""
    given = query.model_dump(exclude={"limit", "offset"}) | more
    if any(parameter.name == "limit" for parameter in named_queries()[name].parameters):
        given["limit"] = 1 << max(query.reach, 128).bit_length()
    if given.get("limit", 0) > limits.PAGE_ROWS:  # too large to keep
        with service().scanning():
            return query.page(_run(name, given).rows)
    return query.page(service().cached((name, *given.items()), lambda: _run(name, given).rows))


@routes.add("GET /status", shapes.Status)
def status() -> Json:
    """What the graph holds, how its last run went, and what this token may do."""
    return {**service().cached("status", lambda: graph_status(service().store)), "access": signed_in()}


@routes.add("GET /timeline", shapes.Moods)
def timeline(query: Series) -> Json:
    """The network's mean share of each emotion, interval by interval."""
    return _page("network_mood", query)


@routes.add("GET /top-users", shapes.TopUsers)
def top_users(query: Ranking) -> Json:
    """The users whose posts show most of an emotion, shrunk where they wrote little."""
    return _page("top_users", query)


@routes.add("GET /posts", shapes.RankedPosts)
def posts(query: Ranking) -> Json:
    """The posts that show an emotion most."""
    return _page("posts_by_emotion", query)


@routes.add("GET /users/<path:user>/emotions", shapes.States)
def user_emotions(user: str, query: Series) -> Json:
    """A user's States in order of time. `user` is an id or a handle."""
    states = _states(user, query)
    if not states:
        with service().store.reading() as reader:
            states = _states(reader.find_user(user), query)
    return query.page(states)


def _states(user: str, period: Period) -> list[Json]:
    if period.model_fields_set & {"since", "until"}:
        return service().states_between.rows(user=user, since=period.since, until=period.until)
    return sorted(service().all_states.rows(user=user), key=itemgetter("start"))


@routes.add("GET /users/<path:user>/explanation", shapes.Explanation)
def user_explanation(user: str, query: Moment) -> Json:
    """Why the model gives a user their emotions in one interval, as log-odds by source."""
    from graphsvc.pipeline.explain import explain

    with service().scanning(), service().store.reading() as reader:
        return vars(explain(reader, user, query.time, query.neighbours))


@routes.add("GET /users/<path:user>/neighbourhood", shapes.Moods)
def user_neighbourhood(user: str, query: Series) -> Json:
    """The mood, interval by interval, of those whom a user follows or has interacted with."""
    return _page("neighbour_mood", query, user=user)


@routes.add("GET /users/<path:user>/neighbours", shapes.Neighbours)
def user_neighbours(user: str, query: Paged) -> Json:
    """The people tied to a user, closest first, with their mean shares."""
    return _page("neighbours", query, user=user)


@routes.add("GET /users/<path:user>/posts", shapes.Posts)
def user_posts(user: str, query: Period) -> Json:
    """A user's posts, newest first."""
    return _page("user_posts", query, user=user)


@routes.add("GET /runs", shapes.Runs)
def runs(query: Paged) -> Json:
    """Inference runs, newest first."""
    with service().scanning(), service().store.reading() as reader:
        page = query.page(reader.nodes("Run", "started", "id").sort("started", "id", descending=True))
        return page | {"items": [run_result(find_run(reader, run)) for run in page["items"]["id"]]}


@routes.add("GET /runs/<run>", shapes.Run)
def run(run: str) -> Json:
    """One run, with the parameters that it learned."""
    with service().store.reading() as reader:
        return vars(find_run(reader, run))


@routes.add("GET /queries", shapes.Queries)
def queries(query: Paged) -> Json:
    """The named queries, with their parameters and their Cypher."""
    return query.page(list(named_queries().values()))


@routes.add("GET /queries/<name>", shapes.Answer)
def named_query(name: str, query: QueryParameters) -> Response:
    """Run a named query. Its parameters go in the query string."""
    with service().scanning():
        return json_reply(answer_json(_run(name, query.model_extra or {}, query.max_rows)))


@routes.add("POST /query", shapes.Answer)
@reads_only
def cypher_query(json: Cypher) -> Response:
    """Run one statement of Cypher that only reads. `truncated` says whether rows were cut."""
    with service().slow():
        return json_reply(service().sandbox.run(json.cypher, json.params, json.max_rows))
