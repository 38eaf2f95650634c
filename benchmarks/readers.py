"""How fast files are read, against twarc-csv and pandas, and the peak memory of reading or ingesting a dump.

    python -m benchmarks.readers speed --twarc PATH_OF_TWARC2
    python -m benchmarks.readers memory --gigabytes 5

Inputs are real samples, repeated under new ids. Every run is a process of its own, start-up included.
twarc-csv goes in its own environment: pip install twarc twarc-csv 'pandas<3'. Needs a Unix system.
"""

import argparse
import itertools
import re
import sys
import tempfile
from pathlib import Path

import polars as pl

from benchmarks.measuring import run

READ = "import sys; from graphsvc.readers import read; print(sum(len(b.posts) for b in read(sys.argv[1])))"
PANDAS = """
import sys, pandas as pd
posts = pd.read_csv(sys.argv[1], dtype=str, keep_default_na=False)
posts["time"] = pd.to_datetime(posts["time"], utc=True)
mentions = posts["text"].str.findall(r"\\B@\\w+").explode().dropna().str.lower()
"""


def repeat(sample: Path, path: Path, ids: str, size: float) -> Path:
    """Write the sample until the file has `size` bytes, each time with a new number after every id."""
    parts = re.sub(ids.encode(), b"\\g<0>\0", sample.read_bytes().rstrip() + b"\n").split(b"\0")
    with path.open("wb") as file:
        for copy in itertools.takewhile(lambda _: file.tell() < size, itertools.count()):
            file.write((b"%06d" % copy).join(parts))
    return path


def dump(shared: Path, kind: str, path: Path, size: float) -> Path:
    sample, ids = {
        "v2 pages": ("twitter-v2/brexit.jsonl", r'id": "\d+'),
        "v2 flattened": ("twitter-v2/flat-first40.jsonl", r'id": "\d+'),
        "Reddit": ("reddit/comments.ndjson", r'"(id|parent_id)": ?"\w+'),
        "Jetstream": ("bluesky/jetstream.jsonl", r"did:plc:\w+"),
    }[kind]
    return repeat(shared / "formats" / sample, path, ids, size)


def speed(shared: Path, folder: Path, twarc: str | None) -> None:
    def report(name: str, path: Path, peer: tuple[object, ...] = ()) -> None:
        (_, seconds, megabytes), posts = run(sys.executable, "-c", READ, path)
        size = path.stat().st_size / 1e6
        line = f"{name}: {int(posts)} posts, {size:.0f} MB, {seconds:.1f} s, peak {megabytes:.0f} MB"
        if peer:
            theirs = run(*peer).cost.cpu
            line += f"; peer {theirs:.1f} s, {theirs / seconds:.1f} times ours"
        print(line, flush=True)

    path = folder / "dump.jsonl"
    for kind in ("v2 pages", "v2 flattened"):
        # twarc2 wants a token even to convert a file, and does not use it.
        settings = ("--bearer-token", "unused", "--log", folder / "log")
        peer = (twarc, *settings, "csv", "--hide-progress", path, folder / "out.csv")
        report(kind, dump(shared, kind, path, 100e6), peer if twarc else ())
    for kind in ("Reddit", "Jetstream"):
        report(kind, dump(shared, kind, path, 100e6))
    posts = pl.read_csv(shared / "data/congress/posts.csv.gz", infer_schema=False)
    posts = posts.sample(1_000_000, with_replacement=True, seed=0).with_columns(id=pl.int_range(1_000_000))
    posts.write_csv(path := folder / "posts.csv")
    report("plain CSV", path, (sys.executable, "-c", PANDAS, path))


def memory(shared: Path, folder: Path, kind: str, gigabytes: float) -> None:
    path = dump(shared, kind, folder / "dump.jsonl", gigabytes * 1e9)
    ingest = (sys.executable, "-m", "graphsvc", "ingest", path, "--db", folder / "graph", "--json")
    (_, seconds, megabytes), result = run(*ingest)
    print(f"{kind}, {gigabytes} GB: {seconds:.0f} CPU s, peak {megabytes:.0f} MB\n{result.decode()}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=["speed", "memory"])
    parser.add_argument(
        "shared", nargs="?", type=Path, default=Path("../shared"), help="holds data/ and formats/"
    )
    parser.add_argument("--twarc", help="the twarc2 program, with twarc-csv installed")
    parser.add_argument("--gigabytes", type=float, default=5)
    parser.add_argument(
        "--kind", choices=["v2 pages", "v2 flattened", "Reddit", "Jetstream"], default="v2 pages"
    )
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if arguments.what == "speed":
            speed(arguments.shared, Path(folder), arguments.twarc)
        else:
            memory(arguments.shared, Path(folder), arguments.kind, arguments.gigabytes)


if __name__ == "__main__":
    main()
