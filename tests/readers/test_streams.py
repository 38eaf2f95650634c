"""Containers, damage, limits, and reading in blocks."""

import bz2
import csv
import gzip
import io
import json
import lzma
import random
import tarfile
import zipfile
from compression import zstd
from types import SimpleNamespace

import polars as pl
import pytest

from graphsvc.errors import InputError
from graphsvc.readers import limits, read, read_table
from graphsvc.readers.delimited import Parser
from tests.readers.support import comment, jetstream, json_lines, load, script, status, v1, v2

COMMENTS = [comment(f"c{n}", "ann", f"text {n} 😀") for n in range(5)]
DUMP = json_lines(*COMMENTS).encode()
TABLE = b"id,user,time,text\n1,a,2024-03-15,x\n"


def zipped(files):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def tarred(data):
    file, entry = io.BytesIO(), tarfile.TarInfo("./dump")
    entry.size = len(data)
    with tarfile.open(fileobj=file, mode="w:gz") as archive:
        archive.addfile(entry, io.BytesIO(data))
    return file.getvalue()


def long_window(data):
    packer = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 28})
    return packer.compress(data) + packer.flush()


PACKERS = {
    "none": bytes,
    "gzip": gzip.compress,
    "two gzip members": lambda data: gzip.compress(data[:99]) + gzip.compress(data[99:]),
    "bzip2": bz2.compress,
    "xz": lzma.compress,
    "zstd": long_window,
    "zip": lambda data: zipped({"a/dump.gz": gzip.compress(data), "__MACOSX/a/dump": b"\0"}),
    "tar": tarred,
}


@pytest.mark.parametrize("packer", PACKERS)
def test_packed_files_and_standard_input(save, monkeypatch, packer):
    packed = PACKERS[packer](DUMP)
    monkeypatch.setattr("sys.stdin", SimpleNamespace(buffer=io.BytesIO(packed)))
    for source in (save(packed), "-"):
        found = load(source)
        assert (found.posts["text"].to_list(), found.skips) == ([c["body"] for c in COMMENTS], [])


def test_a_folder_counts_what_it_passes_over(save, tmp_path):
    for name, content in {
        "a.csv": TABLE,
        "b/c": DUMP,
        "README": TABLE,
        "users.csv": "id,name\n1,a",
        ".x": TABLE,
    }.items():
        save(content, name)
    found = load(tmp_path)
    assert (len(found.posts), found.skips) == (6, [(0, "file without posts or edges")] * 2)
    save("id,user,text\n1,a,x\n", "d.csv")
    with pytest.raises(InputError, match="d.csv has no column 'time'"):
        load(tmp_path)


def test_nothing_to_read(tmp_path):
    with pytest.raises(InputError, match="holds no file"):
        load(tmp_path)
    with pytest.raises(InputError, match="Cannot read .*absent.csv"):
        load(tmp_path / "absent.csv")
    with pytest.raises(InputError, match="not list"):
        load([1])


@pytest.mark.parametrize(
    "row", [lambda n: json_lines(comment(f"c{n}", "a", "x")), "{},a,2024-03-15,x\n".format, "{} 1\n".format]
)
def test_a_cut_off_download_keeps_its_whole_rows(save, row):
    header = "id,user,time,text\n" if ",a," in row(0) else ""
    packed = gzip.compress((header + "".join(map(row, range(3000)))).encode())
    found = load(save(packed[: len(packed) // 2]))
    assert 1000 < max(len(found.posts), len(found.edges)) < 2000
    assert found.skips[-1][1] == "file cut off"


@pytest.mark.parametrize("block", [7, 1 << 20])
def test_a_cut_anywhere_in_a_line_costs_that_line(save, monkeypatch, block):
    monkeypatch.setattr(limits, "BLOCK_CHARS", block)
    lines = [json.dumps(record, ensure_ascii=False).encode() for record in COMMENTS[:3]]
    for cut in range(1, len(lines[1]), 3):
        found = load(save(b"\n".join([lines[0], lines[1][:cut], lines[2]])))
        assert (found.posts["line"].to_list(), found.skips) == ([1, 3], [(2, "invalid JSON")])


DOCUMENTS = {
    "array": json.dumps(COMMENTS),
    "indented array": json.dumps(COMMENTS, indent=2),
    "indented objects": "\n".join(json.dumps(record, indent=2) for record in COMMENTS),
    "objects end to end": "".join(map(json.dumps, COMMENTS)),
    "an array a line": json_lines(COMMENTS[:2], [], COMMENTS[2:]),
    "a page": json.dumps({"data": COMMENTS}, indent=1),
    "a listing": json.dumps({"data": {"children": [{"kind": "t1", "data": c} for c in COMMENTS]}}),
    "UTF-16": DUMP.decode().encode("utf-16"),
}


@pytest.mark.parametrize("block", [7, 1 << 20])
@pytest.mark.parametrize("form", DOCUMENTS)
def test_every_layout_of_json(save, monkeypatch, form, block):
    monkeypatch.setattr(limits, "BLOCK_CHARS", block)
    found = load(save(DOCUMENTS[form]))
    assert (found.posts["text"].to_list(), found.skips) == ([c["body"] for c in COMMENTS], [])


def test_damage_in_an_array(save):
    indented, flat = DOCUMENTS["indented array"], DOCUMENTS["array"]
    found = load(save(indented.replace('"c1"', '"c1')))
    assert (found.posts["line"].to_list(), found.skips) == ([2, 20, 29, 38], [(11, "invalid JSON")])
    for text in (indented, flat):
        found = load(save(text[:-30]))
        assert (len(found.posts), len(found.skips)) == (4, 1)
    assert load(save(flat[:-1])).skips == [(1, "file cut off")]
    with pytest.raises(InputError, match="written on one line"):
        load(save(flat.replace('"c1"', '"c1')))


def test_odd_lines_between_records(save):
    half = json_lines(comment("h", "a", "half \ud83d", score=float("nan")))
    deep = '{"a":' * 100_000 + "1" + "}" * 100_000
    found = load(
        save(f'[info] connected\n{half}null\n{{"x": 1}}\n{deep}\n{json_lines(comment("n", "a", 5))}')
    )
    assert found.posts["text"].to_list() == ["half \ufffd"]
    reasons = [
        "invalid JSON",
        "unrecognised record",
        "unrecognised record",
        "nested too deeply",
        "unrecognised record",
    ]
    assert found.skips == list(zip([1, 3, 4, 5, 6], reasons, strict=True))


def test_limits(save, monkeypatch):
    monkeypatch.setattr(limits, "LINE_CHARS", 2000)
    monkeypatch.setattr(limits, "BLOCK_CHARS", 500)
    monkeypatch.setattr(limits, "FREE_BYTES", 100_000)
    refused = {
        "line 3: the line or record is longer": TABLE + b"x" * 5000,
        "line 6: the line or record is longer": DUMP + b'{"a": "' + b"x" * 5000,
        "unpacks to over 500 times": gzip.compress(TABLE + b"\n" * 1_000_000),
        "over 500 times": zipped({"a": b"\n" * 1_000_000}),
        "nest past the limit": b"[" * 600 + b"{}",
        "archive within two others": zipped({"a": zipped({"b": zipped({"c": TABLE})})}),
    }
    for message, content in refused.items():
        with pytest.raises(InputError, match=message):
            load(save(content))


def test_batches_are_bounded(save, monkeypatch):
    monkeypatch.setattr(limits, "BATCH_ROWS", 2)
    assert [len(batch.posts) for batch in read(save(DUMP))] == [2, 2, 1]


@pytest.mark.parametrize("fast", [True, False])
def test_both_csv_parsers_give_back_what_the_csv_module_wrote(save, monkeypatch, fast):
    rng = random.Random(1)
    if not fast:
        monkeypatch.setattr(Parser, "at_once", lambda self, block: None)
    for _ in range(40):
        monkeypatch.setattr(limits, "BLOCK_CHARS", rng.choice([30, 10_000]))
        file = io.StringIO()
        writer = csv.writer(
            file, delimiter=rng.choice(",;|"), quoting=rng.choice([0, 1]), lineterminator="\n"
        )
        writer.writerow(["id", "other", "text"])
        expected = []
        for id in range(8):
            other, text = ("".join(rng.choices('a ,;|"\né', k=rng.randrange(6))) for _ in range(2))
            expected.append((str(id), text.strip() or None, file.getvalue().count("\n") + 1))
            writer.writerow([id, other, text])
        assert pl.concat(read_table(save(file.getvalue()), ["id", "text"])).rows() == expected


def spoiled(value, rng):
    """The value with some of its parts dropped or of another type."""
    if rng.random() < 0.06:
        return rng.choice([None, 5, 1.5, True, "", "x", [], {}, [None], [[1]], {"id": {}}, 10**30])
    if isinstance(value, dict):
        return {key: spoiled(item, rng) for key, item in value.items() if rng.random() > 0.03}
    return [spoiled(item, rng) for item in value] if isinstance(value, list) else value


def test_records_of_the_wrong_shape_never_raise(save):
    rng = random.Random(2)
    mentions = {"user_mentions": [{"id_str": "3", "screen_name": "cy"}]}
    references = [{"type": "retweeted", "id": "1"}]
    records = [
        v1("1", "1", "a", "x", entities=mentions, quoted_status=v1("2", "2", "b", "y"), lang="en"),
        {
            "data": [v2("2", "1", "x", referenced_tweets=references)],
            "includes": {"users": [{"id": "1", "username": "a"}]},
        },
        jetstream("did:a", "feed.post", "k", {"text": "x", "langs": ["en"]}),
        status("1", "a", "x", reblog=status("2", "b", "y")),
        comment("c", "a", "u/bob"),
    ]
    lines = [*records, *(spoiled(rng.choice(records), rng) for _ in range(4000))]
    found = load(save(json_lines(*lines)))
    assert len(found.posts) > 1000 and len(found.skips) > 1000
    entries = (spoiled({"tweet": records[0]}, rng) for _ in range(300))
    assert len(load(save(script("tweets", *entries))).posts) > 100


def test_damaged_bytes_give_rows_or_a_message(save):
    rng = random.Random(3)
    outcomes = set()
    for _ in range(150):
        data = bytearray(
            rng.choice([TABLE * 2, DUMP, b"1 2 3\n4 5 6\n", gzip.compress(DUMP), zipped({"a": DUMP})])
        )
        for _ in range(rng.randrange(1, 6)):
            data[rng.randrange(len(data))] = rng.choice(b'\0\xff\xc3"\n\r,;\t{[ 1')
        try:
            outcomes.add(bool(load(save(bytes(data)))))
        except InputError:
            outcomes.add(False)
    assert outcomes == {True, False}
