"""Routes for texts: classification, topics, pages and recommendations. None of them fetches a URL."""

from typing import Annotated, Any, Literal

from pydantic import Field
from werkzeug.exceptions import BadRequest

from graphsvc import text
from graphsvc.pipeline import items, pages, topics
from graphsvc.pipeline.runs import next_settings
from graphsvc.web import limits, shapes
from graphsvc.web.access import reads_only
from graphsvc.web.paging import Emotion, Paged, Strict, whole
from graphsvc.web.service import service
from graphsvc.web.spec import Routes

routes = Routes("text", __name__, url_prefix="/api")
Json = dict[str, Any]

# Any other name would be a folder to read, or a model to download.
ShippedModel = Literal["default", "fast"]
Text = Annotated[str, Field(max_length=limits.TEXT_CHARS)]


class Texts(Strict):
    text: Text | None = Field(None, description="Short for `texts` with one text.")
    texts: list[Text] | None = Field(None, max_length=limits.TEXTS)
    text_model: ShippedModel | None = Field(None, description="By default the model of the last run.")


class ByEmotion(Paged):
    emotion: Emotion | None = None


class PagesByEmotion(Paged):
    emotion: Emotion | Literal["neutral"] | None = None


class Wish(ByEmotion):
    text: str | None = Field(None, max_length=5000)
    user: str | None = Field(None, description="An id or a handle. Matches their latest State.")


class NewItem(Strict):
    title: str
    artist: str | None = None
    link: str | None = Field(None, description="Stored, and never fetched.")
    lyrics: str | None = None
    emotions: list[str] | str | None = Field(None, description="Tags, which overrule the lyrics.")


class NewItems(Strict):
    items: list[NewItem] = Field(min_length=1, max_length=limits.TEXTS)


@routes.add("POST /classify", shapes.Scores, body_bytes=limits.BULK_BYTES)
@reads_only
def classify(json: Texts) -> Json:
    """Score texts without storing them: one item for each, in order."""
    if (json.text is None) == (json.texts is None):
        raise BadRequest("Give either `text` or `texts`.")
    with service().scanning():
        with service().store.reading() as reader:
            model = json.text_model or next_settings(reader).text_model
        return whole(text.classify([json.text] if json.texts is None else json.texts, model))


@routes.add("GET /topics", shapes.Topics)
def list_topics(query: ByEmotion) -> Json:
    """What people write about: the largest topics first, or those that show most of an emotion."""
    return query.page(topics.topics(service().store, query.emotion))


@routes.add("GET /topics/<topic>/posts", shapes.Posts)
def topic_posts(topic: str, query: ByEmotion) -> Json:
    """A topic's most typical posts."""
    with service().scanning():
        return query.page(topics.topic_posts(service().store, topic, query.emotion, query.reach))


@routes.add("GET /pages", shapes.Pages)
def list_pages(query: PagesByEmotion) -> Json:
    """The web pages that `graphsvc pages` has stored: the newest first, or those that show an emotion."""
    with service().scanning():
        return query.page(pages.pages(service().store, query.emotion, query.reach))


@routes.add("GET /items", shapes.Items)
def list_items(query: Paged) -> Json:
    """Songs and other items, by title."""
    with service().scanning():
        return query.page(items.items(service().store))


@routes.add("POST /items", shapes.Items, 201, body_bytes=limits.BULK_BYTES)
def add_items(json: NewItems) -> tuple[Json, int]:
    """Add items, each with lyrics or emotion tags. If one is unusable, none is stored."""
    with service().scanning():
        return whole(items.add_items(service().store, json.model_dump()["items"])), 201


@routes.add("DELETE /items/<item>", None, 204)
def remove_item(item: str) -> tuple[str, int]:
    """Remove an item."""
    with service().slow():
        pages.remove(service().store, "Item", [item])
    return "", 204


@routes.add("GET /recommendations", shapes.Matches)
def recommendations(query: Wish) -> Json:
    """The items that match exactly one of an emotion, a text and a user, best first."""
    with service().scanning():
        return query.page(
            items.recommend(service().store, query.emotion, query.text, query.user, query.reach)
        )
