"""The forget job: removes a person, and keeps them out."""

from dataclasses import dataclass

import polars as pl

from graphsvc.errors import InputError
from graphsvc.pipeline import changes, tombstones
from graphsvc.pipeline.forget_uploads import clean_finished_uploads, load_waiting_uploads
from graphsvc.pipeline.forgotten_names import bury_names, withhold
from graphsvc.pipeline.ingest import SKIPPED_FOLDER
from graphsvc.pipeline.ingest_users import remove_unused_placeholders
from graphsvc.pipeline.outputs import new_file
from graphsvc.pipeline.report_file import remove_report
from graphsvc.store import Reader, Store, Writer


@dataclass(frozen=True)
class Forgotten:
    user: str
    posts: int
    reposts: int  # other people's, of theirs
    states: int
    edges: int


def forget(store: Store, name: str) -> Forgotten:
    """`name` is an id or a handle."""
    load_waiting_uploads(store)
    with store.writing() as writer:
        user = writer.find_user(name)
        _bury(writer, user)
        _clean_skipped_rows(store, writer)
        clean_finished_uploads(store, writer)
        remove_report(store)
        removed = _remove(writer, user)
        writer.purge()
    remove_report(store)  # one that was finished meanwhile
    return removed


def forget_again(writer: Writer) -> None:
    """Remove anyone forgotten whom a restore has brought back."""
    returned = tombstones.buried_people(writer, writer.nodes("User", "id")["id"])
    for user in returned:
        _bury(writer, user)
        _remove(writer, user)
    if len(returned):
        writer.purge()


def _aliases(reader: Reader, user: str) -> pl.Series:
    return reader.nodes("Alias", "id", "user").filter(user=user)["id"]


def _bury(writer: Writer, user: str) -> None:
    """An alias that is another person's id stays usable."""
    aliases = _aliases(writer, user)
    others = writer.nodes("User", "id", "placeholder", ids=aliases).filter(~pl.col("placeholder"))["id"]
    names = {user, *aliases} - set(others)
    handle, is_placeholder = writer.nodes("User", "handle", "placeholder", ids=[user]).row(0)
    bury_names(writer, {*names, handle or user})
    if is_placeholder:
        names.add(tombstones.HANDLE_ONLY + user)
    tombstones.bury_people(writer, pl.Series(sorted(names)))


def _remove(writer: Writer, user: str) -> Forgotten:
    """What leads to the rest goes last, so that a second try finds whatever the first left."""
    changes.clear(writer)
    changes.log_everything(writer)
    writer.remove_results()
    writer.remove_nodes("Topic")

    posts, states = writer.posts("id", users=[user])["id"], writer.states("id", users=[user])["id"]
    edges = pl.concat(
        [writer.edges(sources=[user]), writer.edges(targets=[user]).filter(pl.col("source") != user)]
    )
    answers = writer.answers_to(posts, "id", "kind")
    # A repost holds their text.
    cited = pl.concat([edges.filter(type="retweet", target=user)["post_id"], answers["id"]])
    reposts = writer.nodes("Post", "id", "user", "kind", ids=cited).filter(kind="repost")
    tombstones.bury_posts(writer, reposts["id"])
    made = writer.edges(sources=reposts["user"]).filter(pl.col("post_id").is_in(reposts["id"].implode()))
    writer.remove_edges(made.filter(pl.col("target") != user))
    writer.remove_nodes("Post", reposts["id"])
    writer.update_nodes("Post", answers.select("id", reply_to=pl.lit(None, pl.String)))

    writer.remove_nodes("Post", posts)
    writer.remove_nodes("State", states)
    writer.remove_nodes("Alias", _aliases(writer, user))
    writer.remove_nodes("User", [user])
    remove_unused_placeholders(writer, pl.concat([edges["target"], made["target"]]))
    return Forgotten(user, len(posts), reposts.height, len(states), edges.height)


def _clean_skipped_rows(store: Store, reader: Reader) -> None:
    for path in (store.folder / SKIPPED_FOLDER).glob("*.csv"):
        try:
            rows = pl.read_csv(path, infer_schema=False, glob=False)
            cleaned = withhold(reader, rows)
        except pl.exceptions.PolarsError as error:
            raise InputError(
                f"{path} is not as graphsvc saved it. Move or delete it, and try again."
            ) from error
        if not cleaned.equals(rows):
            with new_file(path, overwrite=True) as file:
                cleaned.write_csv(file)
