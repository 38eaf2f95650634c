"""py2neo classes for reading a graph in Neo4j. Needs the `py2neo` extra; nothing else imports this module."""

from graphsvc.errors import import_extra

import_extra("py2neo", "py2neo")

from py2neo.ogm import Model, Property, RelatedFrom, RelatedTo  # noqa: E402


class User(Model):
    __primarykey__ = "id"

    id = Property()
    handle = Property()
    community = Property()

    posts = RelatedTo("Post", "POSTED")
    states = RelatedTo("State", "HAS_STATE")
    follows = RelatedTo("User", "FOLLOWS")
    followers = RelatedFrom("User", "FOLLOWS")
    retweeted = RelatedTo("User", "RETWEETED")
    mentioned = RelatedTo("User", "MENTIONED")
    replied_to = RelatedTo("User", "REPLIED_TO")


class _Emotional(Model):
    __primarykey__ = "id"

    id = Property()
    anger = Property()
    disgust = Property()
    fear = Property()
    joy = Property()
    sadness = Property()
    surprise = Property()
    polarity = Property()


class Post(_Emotional):
    time = Property()
    text = Property()
    kind = Property()
    lang = Property()
    labels = Property()
    intensity = Property()

    author = RelatedFrom("User", "POSTED")


class State(_Emotional):
    start = Property()
    run = Property()
    posts = Property()
    evidence = Property()
    dominant = Property()
    anger_share = Property()
    disgust_share = Property()
    fear_share = Property()
    joy_share = Property()
    sadness_share = Property()
    surprise_share = Property()

    user = RelatedFrom("User", "HAS_STATE")
    next = RelatedTo("State", "NEXT")
    previous = RelatedFrom("State", "NEXT")
