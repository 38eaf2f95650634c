"""The factor graph's margin over the five baselines on MELD, averaged over random 70/30 splits.

python -m benchmarks.meld_baselines [DATA]
"""

import sys
from pathlib import Path

import polars as pl

from graphsvc.analysis.evaluation import evaluate
from graphsvc.analysis.evaluation_plan import BASELINES, Plan
from graphsvc.cli.output import print_table
from graphsvc.pipeline.evaluate import load_files

SEEDS = range(100, 110)
SHOWN = pl.col("accuracy", "f1", "log_loss", "auc")


def main(data: str = "../shared/data") -> None:
    meld = load_files(sorted((Path(data) / "meld").glob("*.csv*")), "1d")
    methods = "factor-graph", "text", *BASELINES
    for inputs, sets in ("scores", "closest"), ("scores", "likeliest"), ("words", "likeliest"):
        plans = (Plan(methods, ablation=False, baseline_input=inputs, sets=sets, seed=seed) for seed in SEEDS)
        rows = pl.concat(evaluate(meld, plan).scores for plan in plans)
        print(f"\n--baseline-input {inputs} --sets {sets}")
        print_table(rows.group_by("method", maintain_order=True).agg(SHOWN.mean()))


if __name__ == "__main__":
    main(*sys.argv[1:])
