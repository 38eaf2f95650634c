import json
import shutil

import numpy as np
import onnx
import pytest
from onnx import numpy_helper, parser
from scipy.special import expit, softmax

from graphsvc.errors import InputError
from graphsvc.text import classify, load_model
from graphsvc.text.loading import WEIGHTS_FOLDER

TOKENIZER = (WEIGHTS_FOLDER / "default" / "tokenizer.json").read_text(encoding="utf-8")
VOCABULARY = json.loads(TOKENIZER)["model"]["vocab"]


@pytest.fixture
def folder(tmp_path):
    def write(labels, card=None, **config):
        """A real ONNX classifier in which the word "cat" adds 3 to the first label and 2 to the second."""
        table = np.zeros((len(VOCABULARY), 3), np.float32)
        table[VOCABULARY["cat"]] = 3, 2, 0
        model = parser.parse_model("""
            <ir_version: 8, opset_import: ["": 12]>
            classifier (int64[n, t] input_ids, int64[n, t] attention_mask) => (float[n, 3] logits) {
                rows = Gather(table, input_ids)
                logits = ReduceSum<axes = [1], keepdims = 0>(rows)
            }""")
        model.graph.initializer.append(numpy_helper.from_array(table, "table"))
        onnx.save(model, tmp_path / "model.onnx")
        (tmp_path / "tokenizer.json").write_text(TOKENIZER, encoding="utf-8")
        (tmp_path / "config.json").write_text(
            json.dumps({"id2label": dict(enumerate(labels)), **config}), encoding="utf-8"
        )
        if card:
            (tmp_path / "README.md").write_text(f"---\n{card}\n---\n", encoding="utf-8")
        return tmp_path

    return write


def test_exclusive_labels_add_up(folder):
    row = classify("a cat", folder(["Love", "joy", "SAD"])).row(0, named=True)
    love, joy, sad = softmax([3, 2, 0])
    assert (row["joy"], row["sadness"], row["fear"]) == pytest.approx((love + joy, sad, 0))
    assert row["polarity"] == pytest.approx(love + joy - sad) and row["labels"] == ["joy"]


def test_overlapping_labels_take_the_likeliest(folder):
    path = folder(["annoyance", "anger", "curiosity"], problem_type="multi_label_classification")
    assert classify("a cat", path).select("anger", "surprise").row(0) == pytest.approx((expit(3), 0))


def test_a_polarity_model_borrows_its_emotions(folder):
    scores = classify("my scary cat", folder(["NEGATIVE", "NEUTRAL", "POSITIVE"]))
    assert scores["polarity"].item() == pytest.approx(softmax([3, 2, 0]) @ [-1, 0, 1])
    assert scores["fear"].item() == classify("my scary cat", "fast")["fear"].item()


def test_languages_come_from_the_model_card(folder):
    labels = ["joy", "fear", "anger"]
    assert classify("no me gusta nada este día", folder(labels))["skipped"].item() is None
    assert load_model(folder(labels, "language:\n- de\n- no")).languages == ("de", "no")


def test_the_id_follows_the_labels(folder):
    assert load_model(folder(["joy", "fear", "anger"])).id != load_model(folder(["fear", "joy", "anger"])).id


def test_the_id_follows_weights_kept_beside_the_graph(folder):
    path, ids = folder(["joy", "fear", "anger"]), set()
    for weights in (b"1", b"2"):
        (path / "model.onnx_data").write_bytes(weights)
        ids.add(load_model(path).id)
    assert len(ids) == 2


def test_a_copy_of_a_shipped_model_that_lacks_a_file_is_refused(tmp_path):
    shutil.copy(WEIGHTS_FOLDER / "fast" / "model.json", tmp_path)
    with pytest.raises(InputError, match="damaged.*model.onnx"):
        load_model(tmp_path)


def test_unusable_folders_are_refused(folder, tmp_path):
    with pytest.raises(InputError, match="holds no text model"):
        load_model(tmp_path)
    with pytest.raises(InputError, match="label_0, label_1"):
        load_model(folder(["LABEL_0", "LABEL_1", "LABEL_2"]))
    with pytest.raises(InputError, match="into 2 labels"):
        classify("a cat", folder(["joy", "fear"]))
    (tmp_path / "model.onnx").write_bytes(b"not a model")
    with pytest.raises(InputError, match="not a usable ONNX model"):
        classify("a cat", tmp_path)
