"""The names that every part shares. Arrays with an emotion axis follow the order of EMOTIONS."""

EMOTIONS = ("anger", "disgust", "fear", "joy", "sadness", "surprise")
SHARES = tuple(f"{emotion}_share" for emotion in EMOTIONS)
TEXT_EVIDENCE = tuple(f"{emotion}_text" for emotion in EMOTIONS)
NEUTRAL = "neutral"
INTENSITIES = ("strongly_negative", "negative", "neutral", "positive", "strongly_positive")
# The intensities whose share of a State's posts is stored, and the property that holds each.
STRONG_SHARES = {name: f"{name}_share" for name in (INTENSITIES[0], INTENSITIES[-1])}

# Edge type in tables -> relationship type in the graph.
RELATIONSHIPS = {"follow": "FOLLOWS", "retweet": "RETWEETED", "mention": "MENTIONED", "reply": "REPLIED_TO"}
EDGE_TYPES = tuple(RELATIONSHIPS)
