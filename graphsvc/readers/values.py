"""Labels, languages, handles and numbers, as people write them in a table."""

from collections.abc import Callable

import polars as pl

from graphsvc.vocabulary import INTENSITIES, NEUTRAL

# What programs write for "no value". Never applied to ids, users or text, where these can be meant.
BLANKS = r"^(|missing|NA|#?N/A|n/a|NaN|nan|NaT|<NA>|NULL|null|None|\\N|\[\]|set\(\))$"
NOBODY = "[deleted]"
# X and Reddit escape these three characters and no others. `&amp;` goes last.
ESCAPES = {"&lt;": "<", "&gt;": ">", "&amp;": "&"}


def lookup(groups: dict[str, str]) -> dict[str, str]:
    """From each name and its other spellings, a map of every spelling to the name."""
    return {word: name for name, words in groups.items() for word in (name, *words.split())}


LABELS = lookup(
    {
        "anger": "angry mad rage",
        "disgust": "disgusted disgusting",
        "fear": "afraid fearful scared",
        "joy": "happy happiness joyful",
        "sadness": "sad",
        "surprise": "surprised surprize",
        **dict.fromkeys(INTENSITIES, ""),
        NEUTRAL: "none no_emotion noemotion",
    }
)

_LANGUAGE_NAMES = """ar arabic ara, bg bulgarian bul, bn bengali ben, ca catalan cat, cs czech ces cze,
    cy welsh cym, da danish dan, de german deutsch deu ger, el greek ell gre, en english eng,
    es spanish español spa, et estonian est, eu basque eus, fa persian farsi fas, fi finnish fin,
    fr french français fra fre, he hebrew heb iw, hi hindi hin, ht haitian hat, hu hungarian hun,
    id indonesian ind in, is icelandic isl, it italian italiano ita, ja japanese jpn, ko korean kor,
    lt lithuanian lit, lv latvian lav, ms malay msa, nl dutch nederlands nld dut, no norwegian nor nb nn,
    pl polish polski pol, pt portuguese português por, ro romanian ron, ru russian rus,
    sl slovenian slv, sr serbian srp, sv swedish svenska swe, ta tamil tam, th thai tha,
    tl tagalog filipino tgl fil, tr turkish türkçe tur, uk ukrainian ukr, ur urdu urd,
    vi vietnamese vie, zh chinese zho chi"""
LANGUAGES = lookup(dict(entry.split(maxsplit=1) for entry in _LANGUAGE_NAMES.split(",")))
# The codes in q are X's, for posts of only media, hashtags, mentions or very few words.
NO_LANGUAGE = "^(und|undefined|undetermined|unknown|zxx|art|mul|qam|qct|qht|qme|qst|none)$"


def each_distinct(column: pl.Series, parse: Callable[[pl.Expr], pl.Expr]) -> pl.Series:
    """Parse a column that has few different values, each of them once."""
    distinct = column.unique().to_frame().with_columns(parsed=parse(pl.col(column.name)))
    joined = column.to_frame().join(distinct, on=column.name, how="left", maintain_order="left")
    return joined["parsed"].alias(column.name)


def present(text: pl.Expr) -> pl.Expr:
    return pl.when(~text.str.contains(BLANKS)).then(text)


def alias(handle: pl.Expr) -> pl.Expr:
    return handle.str.strip_prefix("@").str.to_lowercase()


def parse_labels(text: pl.Expr) -> pl.Expr:
    """Labels joined by `;` as a list, under our names where they are ours. Null when unlabelled."""
    text = present(text.str.strip_chars())
    ours = "|".join(LABELS)
    # Other marks separate only in a written-out list or beside one of our labels: other labels may hold them.
    listed = text.str.contains(rf"""(?i)^(\[.*\]|[({{]['"].*[)}}])$|(^|[,|+/])\s*({ours})\s*([,|+/]|$)""")
    joined = text.str.replace_all(r"""[,|+/]|['"]\s+['"]""", ";").str.replace_all(r"""[\[\]{}()"']""", "")
    text = pl.when(listed).then(joined).otherwise(text)
    gap = r"\s+and\s+|\s*&\s*|\s+"
    spaced = text.str.contains(rf"(?i)^({ours})(({gap})({ours}))+$")
    text = pl.when(spaced).then(text.str.replace_all(f"(?i){gap}", ";")).otherwise(text)
    label = pl.element().str.strip_chars()
    label = label.str.to_lowercase().str.replace(" ", "_").replace_strict(LABELS, default=label)
    labels = text.str.split(";").list.eval(label)
    labels = labels.list.filter(pl.element() != "").list.unique(maintain_order=True)
    return pl.when(labels.list.len() > 0).then(labels)


def parse_languages(text: pl.Expr) -> pl.Expr:
    """`en-GB`, `eng` and `English` are `en`. Null where the language is not known."""
    word = present(text).str.to_lowercase().str.extract(r"^[\W]*(\p{L}+)")
    return pl.when(~word.str.contains(NO_LANGUAGE)).then(word.replace(LANGUAGES))


def parse_numbers(text: pl.Expr, decimal_comma: bool) -> pl.Expr:
    text = present(text).str.normalize("NFKC").str.replace_all(r"[\s'’]", "")
    point, group = (",", r"\.") if decimal_comma else (r"\.", ",")
    grouped = text.str.contains(rf"^[1-9]\d{{0,2}}({group}\d{{3}})+({point}\d*)?$")
    text = pl.when(grouped).then(text.str.replace_all(group, "")).otherwise(text)
    return text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
