import numpy as np
import polars as pl
import pytest

from graphsvc.errors import InputError
from graphsvc.text import classify
from graphsvc.text.emotion_topic import EmotionTerm, EmotionTopic
from graphsvc.text.model import Options
from tests.papers_data import for_training, rated_posts


def test_emotion_term_follows_its_formula():
    table = {
        "text": ["rain rain sun", "sun"],
        "labels": ["sadness", "joy"],
        "joy": ["1", "5"],
        "sadness": ["3", "0"],
    }
    model = EmotionTerm.train(for_training(pl.DataFrame(table)), Options())
    # The shares are 1/4 and 3/4 for the first post, and 1 and 0 for the second; S is 1.
    joy = 0.625 * (1 + 0.5) / (2 + 0.5 + 1.25)
    sadness = 0.375 * (1 + 1.5) / (2 + 1.5 + 0.75)
    found = model.posterior(pl.Series(["rain", "unseen"]))
    assert found["joy"].to_list() == pytest.approx([joy / (joy + sadness), 0.625])


@pytest.mark.parametrize("kind", [EmotionTerm, EmotionTopic])
def test_it_learns_the_given_labels_and_borrows_the_rest(kind):
    posts = rated_posts(300, emotions=True).with_columns(pl.col("labels").replace("sadness", "guilt"))
    posts = for_training(posts)
    ours, fast = (classify(posts["text"][250:], m) for m in (kind.train(posts[:250], Options()), "fast"))
    for label, column in (("anger", "anger"), ("joy", "joy"), ("guilt", "p_guilt")):
        assert (
            np.mean((ours[column] > 0.5).to_numpy() == posts["labels"][250:].list.contains(label).to_numpy())
            > 0.95
        )
    assert ours.select("fear", "sadness", "intensity").equals(fast.select("fear", "sadness", "intensity"))


def test_one_emotion_is_not_enough():
    with pytest.raises(InputError, match="at least two"):
        EmotionTopic.train(for_training(rated_posts(20, emotions=True).filter(labels="joy")), Options())
