"""The options and the printed summaries of `ingest` and `infer`, which `analyze` shares."""

from typing import TYPE_CHECKING

import click

from graphsvc.cli import options
from graphsvc.cli.tables import table_options
from graphsvc.inference.methods import FACTORS, INFERENCES, METHODS

if TYPE_CHECKING:
    from graphsvc.pipeline.ingest import Ingested
    from graphsvc.pipeline.runs import Run

INGEST_OPTIONS = ("strict", "mapping", "date_order", "encoding")

ingest_options = options.together(
    click.argument("files", metavar="FILE...", nargs=-1, required=True),
    click.option("--strict", is_flag=True, help="Load nothing if any row is bad."),
    table_options,
    click.option(
        "--date-order", type=click.Choice(["dmy", "mdy"]), help="How to read a date like 01/02/2024."
    ),
)

infer_options = options.together(
    click.option("--interval", help="Length of a State: hour, day, week, 30m, 6h, 3mo ...  [at first: 1d]"),
    click.option(
        "--time-zone", "--timezone", help="Where days begin, such as Europe/Berlin.  [at first: UTC]"
    ),
    click.option(
        "--text-model", help="default, fast, a folder, or a Hugging Face name.  [at first: default]"
    ),
    click.option("--method", type=click.Choice(METHODS), help="[at first: factor-graph]"),
    click.option(
        "--inference", type=click.Choice(INFERENCES), help="For a collective method.  [at first: relaxation]"
    ),
    click.option(
        "--type-weight",
        "type_weights",
        multiple=True,
        callback=lambda *arguments: options.pairs(*arguments) or None,
        metavar="TYPE=WEIGHT",
        help="For a collective method, as in mention=0.5. Repeatable.",
    ),
    click.option(
        "--without",
        multiple=True,
        type=click.Choice((*FACTORS, "none")),
        callback=lambda ctx, param, value: value or None,
        help="Switch off a part of the factor graph. Repeatable.",
    ),
    click.option(
        "--per-user/--shared", default=None, help="Weights of the factor graph.  [at first: shared]"
    ),
)


def by_reason(counts: dict[str, int]) -> str:
    return ", ".join(f"{reason}: {count:,}" for reason, count in counts.items())


def describe_ingest(result: "Ingested") -> str:
    changed = (
        f", updated {result.updated:,} and deleted {result.deleted:,}"
        if result.updated or result.deleted
        else ""
    )
    return (
        f"Read {result.posts:,} posts ({result.reposts:,} reposts) by {result.authors:,} authors. "
        f"Added {result.new:,} posts, {result.new_users:,} users and {result.new_edges:,} edges{changed}."
    )


def warn_of_skipped(result: "Ingested") -> None:
    from graphsvc.cli.output import warn

    if result.skipped:
        saved = f" The bad rows are in {result.skipped_file}" if result.skipped_file else ""
        warn(f"Skipped {sum(result.skipped.values()):,} rows ({by_reason(result.skipped)}).{saved}")


def describe_run(run: "Run") -> str:
    counts, settings = run.counts, run.settings
    unscored = f" (left unscored, {by_reason(counts['unscored'])})" if counts["unscored"] else ""
    outcome = "converged" if run.converged else "did not converge"
    return (
        f"{counts['scored']:,} of {counts['posts']:,} posts have scores{unscored}.\n"
        f"Inferred {counts['states']:,} states of {settings.interval} ({settings.time_zone}) "
        f"by {run.method}: {outcome} in {run.sweeps} sweeps, {sum(run.timings.values()):.1f} s."
    )


def warn_of_run(run: "Run") -> None:
    from graphsvc.cli.output import warn

    if run.counts.get("advice"):
        warn(run.counts["advice"])
    if not run.converged:
        warn("Inference did not converge, so the marginals are approximate. Shares are not affected.")


def describe_tables(rows: dict[str, int]) -> str:
    return f"{rows['User']:,} users, {rows['Post']:,} posts and {rows['State']:,} states"
