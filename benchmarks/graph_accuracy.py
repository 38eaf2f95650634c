"""The factor graph against text alone and the paper's baselines, on four labelled networks.

    python -m benchmarks.graph_accuracy [DATA_FOLDER]

Prints Markdown. Ranges are 95% bootstrap intervals over the test States.
"""

import argparse
from pathlib import Path
from typing import Any

import polars as pl

from graphsvc.analysis.evaluation import Evaluation, evaluate
from graphsvc.analysis.evaluation_data import LabelledNetwork
from graphsvc.analysis.evaluation_plan import BASELINE_INPUTS, BASELINES, TEXT_ALONE, Plan
from graphsvc.inference.methods import FACTOR_GRAPH
from graphsvc.pipeline.evaluate import load_files

INTERVALS = {"tass": "1d", "meld": "1d", "gop_debate": "1h", "airline": "1d"}


def against_text(data: LabelledNetwork, **plan: Any) -> Evaluation:
    return evaluate(data, Plan(methods=(FACTOR_GRAPH, TEXT_ALONE), ablation=False, **plan))


def print_loss(name: str, setting: str, result: Evaluation) -> None:
    graph, text = result.scores["log_loss"]
    gain = result.differences.row(0, named=True)
    change, low, high = (-gain[f"log_loss{end}"] / text for end in ("", "_high", "_low"))
    print(f"| {name} | {setting} | {text:.4f} | {graph:.4f} | {change:+.2%} ({low:+.1%} to {high:+.1%}) |")


def print_baselines(data: LabelledNetwork) -> None:
    print("\n| meld, factor graph's lead over | its input | accuracy, points | F1, points | log-loss |")
    print("|---|---|---|---|---|")
    for inputs in BASELINE_INPUTS:
        plan = Plan(methods=(FACTOR_GRAPH, *BASELINES), ablation=False, baseline_input=inputs)
        for row in evaluate(data, plan).differences.iter_rows(named=True):
            leads = (
                "{:+.1f} ({:+.1f} to {:+.1f})".format(*(-100 * row[m + end] for end in ("", "_high", "_low")))
                for m in ("accuracy", "f1")
            )
            print(f"| {row['method']} | {inputs} | {' | '.join(leads)} | {row['log_loss']:+.3f} |")


def main(folder: Path) -> None:
    files = {name: sorted((folder / name).glob("*.csv*")) for name in INTERVALS}
    networks = {name: load_files(files[name], interval) for name, interval in INTERVALS.items()}
    print("| network | setting | log-loss, text alone | factor graph | change |\n|---|---|---|---|---|")
    for name, data in networks.items():
        for split in ("random", "time"):
            print_loss(name, f"{split} 70/30", against_text(data, split=split))

    edges, posts = (pl.read_csv(file, infer_schema=False) for file in files["meld"])
    posts = posts.filter(split="test")
    test_only = [posts, edges.join(posts, left_on="post_id", right_on="id", how="semi")]
    for model in ("default", "fast"):
        for name, sources in (("meld", files["meld"]), ("meld, test dialogues", test_only)):
            data = load_files(sources, "1d", text_model=model)
            print_loss(name, f"no labels, `{model}` model", against_text(data, train_shares=(0,)))

    hidden = against_text(networks["tass"], hide_text=True).scores.row(0, named=True)
    print(
        "\ntass, text and post counts hidden: AUC {auc:.3f} ({auc_low:.3f} to {auc_high:.3f})".format(
            **hidden
        )
    )
    print_baselines(networks["meld"])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", nargs="?", type=Path, default=Path("../shared/data"))
    main(parser.parse_args().data)
