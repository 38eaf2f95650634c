import io
import json
from datetime import datetime, timedelta, timezone

import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from polars.testing import assert_frame_equal

from graphsvc.errors import InputError
from graphsvc.readers import parse_labels, parse_languages, read_table
from tests.readers.support import NOON, json_lines, load

HEADER = "id,user,time,text\n"
ROWS = [
    ["id", "user", "time", "text", "labels"],
    ["1", "Zoë", "2024-03-15T12:00:00Z", "café @Bob", "joy"],
    ["2", "bob", "2024-03-16T12:00:00Z", "two words", ""],
]


def table(separator=",", end="\n", rows=ROWS):
    return "".join(separator.join(row) + end for row in rows)


def quoted():
    return table(rows=[[f'"{cell}"' for cell in row] for row in ROWS])


def workbook(*sheets):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"default_date_format": "yyyy-mm-dd hh:mm"}) as book:
        for rows in sheets:
            sheet = book.add_worksheet()
            for number, row in enumerate(rows):
                sheet.write_row(number, 1, row)
    return file.getvalue()


def parquet(frame):
    frame.write_parquet(file := io.BytesIO())
    return file.getvalue()


FRAME = pl.DataFrame(ROWS[1:], ROWS[0], orient="row")
TYPED = FRAME.with_columns(
    pl.col("id").cast(pl.Int64),
    pl.col("time").str.to_datetime(time_zone="UTC").dt.convert_time_zone("Asia/Tokyo"),
    pl.col("labels").str.split(";"),
)
OFFSET = TYPED.to_pandas()
OFFSET["time"] = OFFSET["time"].dt.tz_convert(timezone(timedelta(hours=5.5)))
SAME = {
    "semicolons": table(";"),
    "tabs": table("\t"),
    "bars": table("|"),
    "spaces after commas": table(", "),
    "quotes": quoted(),
    "CRLF": table(end="\r\n"),
    "CR": table(end="\r"),
    "no last line end": table()[:-1],
    "BOM": table().encode("utf-8-sig"),
    "UTF-16": table("\t", "\r\n").encode("utf-16"),
    "UTF-16 without BOM": table().encode("utf-16-le"),
    "empty rows": table(end="\n\n  \n,,,,\n"),
    "title": "Export, March\nSource: X\n\n" + table(";"),
    "a wrapped column name": table(rows=[['"my\nnote"', *ROWS[0]], *(["", *row] for row in ROWS[1:])]),
    "spaces after quotes": table().replace("two words", '"two words" '),
    "nested user": FRAME.with_columns(user=pl.struct(id="user")),
    "nested user in pandas": FRAME.with_columns(user=pl.struct(id="user")).to_pandas(),
    "nested user in Parquet": parquet(TYPED.with_columns(user=pl.struct(id="user"))),
    "Excel's hint": "sep=;\n" + table(";"),
    "empty column": table(end=",\n"),
    "two files joined": table(rows=[*ROWS[:2], ROWS[0], ROWS[2]]),
    "other names": table(rows=[["Tweet ID", "Screen Name", "CreatedAt", "full_text", "Emotion"], *ROWS[1:]]),
    "decomposed accents": table().replace("ë", "e\u0308"),
    "Happy": table().replace("joy", "Happy"),
    "JSON Lines": json_lines(*FRAME.to_dicts()),
    "JSON array": FRAME.write_json(),
    "JSON wrapper": f'{{"posts": {FRAME.write_json()}}}',
    "JSON columns": json.dumps(FRAME.to_dict(as_series=False)),
    "JSON as pandas writes it": FRAME.to_pandas().to_json(),
    "a comma in a name": table(";", rows=[[*row, "likes, total"] for row in ROWS]),
    "Parquet": parquet(TYPED),
    "Parquet with bytes and objects": parquet(TYPED.with_columns(shape=b"\xff", place=pl.struct(x=1))),
    "Parquet with a fixed offset": OFFSET.to_parquet(),
    "pandas with a fixed offset": OFFSET,
    "pandas with a date and a duration": FRAME.to_pandas().assign(
        date=["2024-03-15", "2024-03-16"], time=pd.Timedelta(hours=12)
    ),
    "pandas with sets": TYPED.to_pandas().assign(labels=[{"joy"}, set()]),
    "workbook": workbook(
        [["notes"]], [["Title"], [], ROWS[0], [1, "Zoë", NOON.replace(tzinfo=None), *ROWS[1][3:]], ROWS[2]]
    ),
    "Polars": TYPED,
    "pandas": TYPED.to_pandas(),
    "pandas with an index": FRAME.to_pandas().set_index("id"),
}


@pytest.mark.parametrize("form", SAME)
def test_every_form_of_a_table_gives_the_same_rows(save, form):
    content = SAME[form]
    found, clean = (
        load(save(content) if isinstance(content, str | bytes) else content),
        load(save(table(), "a")),
    )
    assert_frame_equal(found.posts.drop("line"), clean.posts.drop("line"))
    assert found.posts.row(0)[:7] == ("1", "Zoë", NOON, "café @Bob", "post", None, ["joy"])
    assert (found.ties, found.skips) == ([("Zoë", "mention", "bob")], [])


def test_edges_come_from_the_text(save):
    texts = [
        "RT @Ann: hi @cy",
        "@ann @cy @ann no",
        "so true RT @ann: hi",
        ".@ann mail me@cy.org @ME",
        "@ann@b.example",
    ]
    found = load(save(HEADER + "".join(f"{n},me,2024-03-15,{text}\n" for n, text in enumerate(texts))))
    assert found.posts["kind"].to_list() == ["repost", "reply", "post", "post", "reply"]
    assert found.posts["text"][0] == "hi @cy"
    assert found.edges.select("post_id", "type", "target").rows() == [
        ("0", "retweet", "ann"),
        ("0", "mention", "cy"),
        ("1", "reply", "ann"),
        ("1", "mention", "cy"),
        ("2", "retweet", "ann"),
        ("3", "mention", "ann"),
        ("4", "reply", "ann@b.example"),
    ]
    assert found.edges.select((pl.col("derived") & pl.col("by_alias")).all()).item()


def test_mentions_of_users_with_dots_and_dashes_in_their_names(save):
    def targets(author):
        rows = f"1,{author},2024-03-15,RT @jane.roe: hi @ann-lee. Bye\n"
        return load(save(HEADER + rows)).edges["target"].to_list()

    assert targets("john.doe") == ["jane.roe", "ann-lee"]
    assert targets("john") == ["jane", "ann"]


def test_a_user_with_an_id_and_a_handle_is_keyed_by_the_id(save):
    found = load(save("id,username,user_id,date,time,tweet\n1,@Ann,007,2024-03-15,12:00,a &amp; b\n"))
    assert found.users.rows() == [("007", "Ann", "ann", NOON)]
    assert found.posts["text"].to_list() == ["a & b"]


def test_words_for_nothing_are_kept_where_they_can_be_meant(save):
    found = load(
        save("id,user,time,text,reply_to\nNA,null,2024-03-15,None,missing\n2,[deleted],2024-03-15,,1.0\n")
    )
    assert found.posts.select("id", "user", "text", "reply_to").rows() == [
        ("NA", "null", "None", None),
        ("2", None, None, "1"),
    ]


def test_bad_rows_are_skipped_with_their_true_lines(save):
    rows = [
        '1,a,2024-03-15,"two\nlines"',
        "2,a,soon,x",
        '3,a,2024-03-15,"cut of',
        '4,a,2024-03-15,"whole, still"',
        ",a,2024-03-15,x",
        "6,,2024-03-15,x",
        "7,a,2024-03-15,one,too many",
        '8,a,2024-03-15,"Quoted" by a writer that never escapes',
        '9,a,2024-03-15,"never closed',
        "10,a,2024-03-15,last",
    ]
    found = load(save("Title\n" + HEADER + "\n".join(rows)))
    assert found.posts.select("id", "line").rows() == [("1", 3), ("4", 7), ("8", 11), ("10", 13)]
    reasons = ["unreadable time", "broken row", "missing id", "missing user", "broken row", "broken row"]
    assert found.skips == list(zip([5, 6, 8, 9, 10, 12], reasons, strict=True))
    assert found.skipped["raw"][0] == rows[1]


def test_quotes_escaped_by_a_backslash(save):
    assert load(save(HEADER + r'1,a,2024-03-15,"say \"hi\", ok"')).posts["text"].to_list() == ['say "hi", ok']


def test_stray_quotes_in_tsv_swallow_no_rows(save):
    found = load(save('id\tuser\ttime\ttext\n1\ta\t2024-03-15\t"So\n2\tb\t2024-03-15\tit goes"\n'))
    assert found.posts["text"].to_list() == ['"So', 'it goes"']


def test_workbook_rows_keep_their_numbers(save):
    found = load(save(workbook([[], [], ROWS[0], ROWS[1], [], [5, "a", "soon", "x"]])))
    assert (found.posts["line"].to_list(), found.skips) == ([4], [(6, "unreadable time")])


@pytest.mark.parametrize("second", [[["id", "user", "when", "text", "labels"], ROWS[2]], [ROWS[2]]])
def test_a_sheet_of_posts_that_cannot_be_read_is_reported(save, second):
    found = load(save(workbook(ROWS[:2], second)))
    assert (len(found.posts), found.skips) == (1, [(1, "sheet lacks a column")])
    assert "sheet 'Sheet2', has no column" in found.skipped["raw"][0]


def test_a_legacy_encoding_is_asked_for(save):
    path = save(table().encode("cp1252"))
    with pytest.raises(InputError, match="line 2.*--encoding cp1252"):
        load(path)
    assert load(path, encoding="cp1252").posts["user"][0] == "Zoë"


def test_a_stray_byte_costs_one_row(save):
    found = load(save(table().encode() + b"3,a,2024-03-15,cut \xc3,\n"))
    assert (len(found.posts), found.skips) == (2, [(4, "undecodable text")])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (HEADER, "no rows"),
        (workbook([ROWS[0]]), "no rows"),
        ("id,user,text\n1,a,x\n", "no column 'time'.*--map time=NAME"),
        ("id,user,text,source,to\n1,a,x,web,b\n", "no column 'time'"),
        ("source,weight\na,1\n", "no column 'target'"),
        (HEADER + "1,a,soon,x\n", "no usable row.*line 2: unreadable time"),
        (HEADER + "1,a,2024-03-15,x\n1.2316E+18,a,2024-03-15,x\n", r"line 3: the id 1.2316E\+18 .* rounded"),
        (HEADER + "".join(f"12316234567891{n}0000,a,2024-03-15,x\n" for n in (1, 2)), "rounded"),
        (workbook([ROWS[0], [1231623456789123456, *ROWS[1][1:]]]), "rounded"),
        (HEADER + "1,{'id': 5},2024-03-15,x\n", "'user' holds whole objects"),
        ("source;target;weight\na;b;1,234\n", "line 2.*thousands or decimals"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\1", "not in a format"),
        ("0,1,0\n1,0,1\n0,1,0\n", "adjacency matrix"),
        ("0 2 3 4\n2 0 5 6\n3 5 0 7\n4 6 7 0\n", "adjacency matrix"),
        ("".join(f"{n}{' 9' * n}\n" for n in range(1, 8)), "adjacency matrix or list"),
        (b"PAR1 and no more", "not a readable Parquet"),
        (b"PK\3\4 and no more", "damaged"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "bytes",
)
def test_a_file_that_cannot_be_used_says_why(save, content, message):
    with pytest.raises(InputError, match=f"input.*{message}"):
        load(save(content))


def test_ids_that_pandas_made_floats_are_refused_or_ignored():
    frame = pd.DataFrame({"id": [1, 2], "user": "a", "time": datetime(2024, 3, 15), "text": "x"})
    assert load(frame.assign(reply_to=[None, 1])).posts["reply_to"].to_list() == [None, "1"]
    frame["reply_to"] = [None, 1231623456789123456.0]
    with pytest.raises(InputError, match="--map reply_to="):
        load(frame)
    assert len(load(frame, {"reply_to": ""}).posts) == 2


def test_a_missing_time_in_pandas_costs_its_row():
    assert load(OFFSET.assign(time=OFFSET["time"].where([True, False]))).skips == [(2, "unreadable time")]


def test_mapping(save):
    path = save("Nr,Wer,Wann,text,Inhalt\n1,a,2024-03-15,no,yes\n")
    mapping = {"id": "nr", "user": "Wer", "time": "Wann", "text": "Inhalt"}
    assert load(path, mapping).posts["text"].to_list() == ["yes"]
    assert len(load(save("source,target\na,b\n", "edges"), mapping).edges) == 1
    with pytest.raises(InputError, match="no column 'Sprache'"):
        load(path, mapping | {"lang": "Sprache"})
    with pytest.raises(InputError, match="'wer' is not one of ours"):
        load(path, {"Wer": "user"})


def test_read_table(save):
    path = save("Report\n\nBody;Label\nhello;sad\n;joy\n")
    assert pl.concat(read_table(path, ["text"], ["id", "labels"])).to_dicts() == [
        {"text": "hello", "labels": "sad", "line": 4},
        {"text": None, "labels": "joy", "line": 5},
    ]
    assert next(read_table(save('text\nwell, yes; no\n"a\nb"\n'), ["text"]))["text"].to_list() == [
        "well, yes; no",
        "a\nb",
    ]
    with pytest.raises(InputError, match="no column 'text'"):
        list(read_table(save("number,sort\n1,reply\n2,post\n3,post\n"), ["text"]))
    with pytest.raises(InputError, match="line 3: broken row"):
        list(read_table(save("id,text\n1,a\n2,b,c\n"), ["text"]))


def test_labels_and_languages():
    labels = {
        "Happy; SAD;joy": ["joy", "sadness"],
        "['angry', 'fear']": ["anger", "fear"],
        "scared, surprised": ["fear", "surprise"],
        "Politics, US;Positive": ["Politics, US", "positive"],
        "['joy' 'fear']": ["joy", "fear"],
        "{'joy', 'love'}": ["joy", "love"],
        "joy, love": ["joy", "love"],
        "joy sadness": ["joy", "sadness"],
        "Anger and fear": ["anger", "fear"],
        "fear of flying": ["fear of flying"],
        "Strongly Negative": ["strongly_negative"],
        "No emotion": ["neutral"],
        " ; ": None,
        "NaN": None,
    }
    assert pl.select(parse_labels(pl.lit(pl.Series(list(labels))))).to_series().to_list() == list(
        labels.values()
    )
    languages = {
        "German": "de",
        "en-GB": "en",
        "PT_br": "pt",
        "und": None,
        "qme": None,
        "in": "id",
        "sw": "sw",
    }
    found = pl.select(parse_languages(pl.lit(pl.Series(list(languages))))).to_series()
    assert found.to_list() == list(languages.values())
