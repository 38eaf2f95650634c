"""The shapes of replies, for the OpenAPI document."""

from dataclasses import fields
from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, create_model

from graphsvc.pipeline import job_record
from graphsvc.vocabulary import EMOTIONS, SHARES

Text = str | None
Number = float | None
Object = dict[str, Any]
SIX = dict.fromkeys(EMOTIONS, Number)


def shape(title: str, /, **columns: Any) -> Any:
    """An object that has at least these fields."""
    required: dict[str, Any] = {name: (kind, ...) for name, kind in columns.items()}
    return create_model(title, __config__=ConfigDict(extra="allow"), **required)


class Listing[T](BaseModel):
    items: list[T]
    next_offset: int | None = Field(description="The `offset` of the next page, or null after the last.")


def listing(title: str, /, **columns: Any) -> Any:
    return Listing.__class_getitem__(shape(title, **columns))


Error = shape("Error", error=str, status=int)
Health = shape("Health", status=Literal["ok", "unavailable"])
Status = shape(
    "Status", store=str, users=int, posts=int, states=int, up_to_date=bool, access=Literal["read", "write"]
)
Answer = shape("Answer", columns=list[str], rows=list[Object], truncated=bool)
Queries = listing("NamedQuery", name=str, description=str, parameters=list[Object], cypher=str)

States = listing(
    "State",
    start=datetime,
    posts=int,
    evidence=Literal["label", "text", "network"],
    dominant=Text,
    polarity=Number,
    **SIX,
    **dict.fromkeys(SHARES, Number),
)
Moods = listing("Mood", start=datetime, posts=int, polarity=Number, **SIX)
TopUsers = listing("TopUser", user=str, handle=Text, posts=int, share=Number, score=Number)
Neighbours = listing("Neighbour", user=str, handle=Text, weight=Number, states=int, **SIX)
RankedPosts = listing("RankedPost", id=str, user=Text, time=datetime, score=float, text=Text)
Posts = listing("Post", id=str, time=datetime, text=Text, **SIX)
Explanation = shape(
    "Explanation",
    user=str,
    start=datetime,
    evidence=str,
    posts=int,
    emotions=dict[str, float],
    most_probable=list[str],
    given=list[str],
    contributions=list[shape("Contribution", part=str, source=Text, start=datetime | None, **SIX)],  # type: ignore
)

Effect = shape("Effect", emotion=str, effect=Number, low=Number, high=Number, spreads=bool | None)
Contagion = shape("Contagion", summary=str, emotions=list[Effect], computed=datetime, stale=bool)  # type: ignore
Bursts = shape("Bursts", found=int, bursts=list[Object], computed=datetime, stale=bool)
Communities = shape("Communities", found=int, communities=list[Object], computed=datetime, stale=bool)

Scores = listing("Scores", **SIX, polarity=Number, intensity=Text, labels=list[str] | None, skipped=Text)
Topics = listing("Topic", id=str, name=str, words=list[str], dominant=Text, posts=int, **SIX)
Pages = listing("Page", id=str, title=Text, excerpt=Text, time=datetime, dominant=Text, **SIX)
Items = listing("Item", id=str, title=str, link=Text, dominant=Text, **SIX)
Matches = listing("Match", id=str, title=str, link=Text, dominant=Text, match=float)

Job = shape("Job", **{field.name: field.type for field in fields(job_record.Job)})
Jobs: Any = Listing.__class_getitem__(Job)
Run = shape(
    "Run",
    id=str,
    status=str,
    method=str,
    started=datetime,
    finished=datetime | None,
    converged=bool | None,
    error=Text,
    settings=Object,
    timings=Object,
    counts=Object,
)
Runs: Any = Listing.__class_getitem__(Run)
