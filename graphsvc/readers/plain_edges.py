"""A plain table of edges."""

import polars as pl

from graphsvc.errors import InputError
from graphsvc.readers import cleaning, values
from graphsvc.readers.batch import EDGES, TIME, Batch
from graphsvc.readers.columns import Piece
from graphsvc.readers.reasons import Reason
from graphsvc.readers.values import NOBODY, alias

EDGE_TYPES = values.lookup(
    {
        "follow": "follows followed following follower friend friends friendship directed undirected",
        "retweet": "retweets retweeted rt repost reposts reposted reblog boost share",
        "mention": "mentions mentioned mt quote quotes quoted mentionsinretweet",
        "reply": "replies replied repliedto repliesto replyto re comment",
    }
)


def _edge_type(text: pl.Expr) -> pl.Expr:
    word = values.present(text).str.to_lowercase().str.replace_all(r"[\W_]", "").fill_null("follow")
    return word.replace_strict(EDGE_TYPES, default=None)


def edges(name: str, piece: Piece) -> Batch:
    rows = cleaning.with_checked_ids(name, piece)
    given, comma = values.present(pl.col("weight")), _decimal_comma(name, rows)
    rows = rows.with_columns(
        edge=values.each_distinct(rows["type"].fill_null(""), _edge_type),
        number=values.each_distinct(rows["weight"], lambda text: values.parse_numbers(text, comma)),
    )
    ends, number = pl.col("source", "target"), pl.col("number")
    faults = {
        Reason.NO_USER: pl.any_horizontal(ends.is_null() | (ends == NOBODY)),
        Reason.BAD_TYPE: pl.col("edge").is_null(),
        Reason.BAD_TIME: pl.col("time").is_not_null() & pl.col("when").is_null(),
        Reason.BAD_WEIGHT: given.is_not_null() & ~(number.is_finite() & (number >= 0)).fill_null(False),
    }
    rows, skipped = cleaning.sift(piece, rows, faults)
    # Gephi lists an undirected tie once, and each of the two sees the other.
    mutual = rows.filter(
        pl.col("type").str.contains("(?i)^undirected$"), pl.col("source") != pl.col("target")
    )
    rows = pl.concat([rows, mutual.with_columns(source="target", target="source")]).with_columns(
        type="edge",
        time="when",
        weight=number.fill_null(1.0),
        post_id=values.present(pl.col("post_id")),
        by_alias=False,
        derived=False,
    )
    # People who never post can still be mentioned by name.
    names = pl.concat([rows["source"], rows["target"]]).unique(maintain_order=True).to_frame("id")
    users = names.filter(pl.col("id").str.contains(r"^@?[\w.-]*\p{L}[\w.-]*$")).with_columns(
        handle=pl.col("id").str.strip_prefix("@"), alias=alias(pl.col("id")), seen=pl.lit(None, TIME)
    )
    return Batch(name, users=users, edges=rows.select(EDGES.names()), skipped=skipped)


def _decimal_comma(name: str, rows: pl.DataFrame) -> bool:
    """Whether the weights are written as 1,5. Raises InputError if 1,234 could be either."""
    weights = rows["weight"]
    commas = weights.str.contains(",", literal=True)
    if not commas.any():
        return False
    if weights.str.contains(r",(\d{1,2}|\d{4,})$|^0,|\.\d{3},|\d{4},").any():
        return True
    if not weights.str.contains(r"\.|,\d{3},").any():
        row = rows.filter(commas).row(0, named=True)
        raise InputError(
            f"{name}, line {row['line']}: the comma in the weight {row['weight']!r} could mark thousands or "
            "decimals. Write weights with a decimal point and no thousands separator."
        )
    return False
