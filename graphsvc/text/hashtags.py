"""Labels from emotion hashtags, which are taken out of the text so that a model cannot just read them."""

from collections.abc import Mapping

import polars as pl

HASHTAG = r"#\w+"
# English, Turkish, German and Spanish.
NAMED = {
    "anger": "anger angry furious fuming rage öfke öfkeli kızgın sinirli wut wütend enojo enfado rabia",
    "disgust": "disgust disgusted disgusting gross iğrenme iğrenç tiksinti ekel ekelhaft asco",
    "fear": "fear scared afraid terrified anxious korku korkuyorum korkunç angst miedo",
    "joy": "joy happy happiness delighted excited mutluluk mutlu mutluyum freude glücklich alegría feliz",
    "sadness": "sadness sad depressed heartbroken üzüntü üzgün üzgünüm hüzün traurig trauer tristeza triste",
    "surprise": "surprise surprised astonished şaşkınlık şaşkın şaşırdım sürpriz überrascht sorpresa",
}
EMOTION_TAGS = {tag: emotion for emotion, tags in NAMED.items() for tag in tags.split()}


def _key(tags: pl.Expr) -> pl.Expr:
    """Blind to case and accents, as people type #üzgün, #UZGUN and #kizgin."""
    plain = tags.str.strip_prefix("#").str.to_lowercase().str.normalize("NFD")
    return plain.str.replace_all("[\u0300-\u036f]", "").str.replace_all("ı", "i")


def label_by_hashtags(posts: pl.DataFrame, tags: Mapping[str, str]) -> pl.DataFrame:
    """`tags` maps a hashtag to its label. A post that has labels keeps them."""
    keys = pl.select(_key(pl.lit(pl.Series(list(tags))))).to_series()
    label = _key(pl.element()).replace_strict(dict(zip(keys, tags.values(), strict=True)), default=None)
    pieces = pl.col("text").str.extract_all(rf"{HASHTAG}|[^#]+|#")
    is_tag = pl.element().str.starts_with("#") & label.is_not_null()
    found = pieces.list.filter(is_tag).list.eval(label).list.unique().list.sort()
    return posts.with_columns(
        text=pieces.list.filter(~is_tag).list.join("").str.strip_chars(),
        labels=pl.coalesce("labels", pl.when(found.list.len() > 0).then(found)),
    )
