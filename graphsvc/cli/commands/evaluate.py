from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from graphsvc.analysis import evaluation_plan as plan
from graphsvc.cli import options, summaries
from graphsvc.cli.terminal import printable
from graphsvc.inference.methods import INFERENCES

if TYPE_CHECKING:
    from graphsvc.analysis.evaluation import Evaluation

TEXT_ONLY = {"target", "test"}
BOTH_TASKS = {"files", "task", "text_models", "folds", "seed", "mapping", "encoding", "form"}
SWEEPS = {"train-share": "train_shares", "features": "features"}


@click.command("evaluate")
@click.argument("files", metavar="[FILE]...", nargs=-1)
@options.ingest
@click.option(
    "--task",
    type=click.Choice(["network", "text"]),
    default="network",
    help="Compare methods of inference, or text models.",
)
@click.option(
    "--method", "methods", multiple=True, type=click.Choice(plan.COMPARED), help="Repeatable.  [default: all]"
)
@click.option(
    "--inference", type=click.Choice(INFERENCES), default="relaxation", help="For the collective methods."
)
@click.option("--split", type=click.Choice(plan.SPLITS), default="random", help="Always over whole States.")
@click.option("--folds", type=int, help="Implies --split kfold.  [default: 5, and 10 for text]")
@click.option("--train-share", "train_shares", multiple=True, type=float, help="Repeatable.  [default: 0.7]")
@click.option(
    "--features", multiple=True, type=int, help="Words that ReliefF keeps. Repeatable.  [default: all]"
)
@click.option("--sweep", type=click.Choice(list(SWEEPS)), help="Try a range of that setting.")
@click.option(
    "--ablation/--no-ablation",
    default=None,
    help="Leave out each factor in turn.  [default: unless sweeping]",
)
@click.option("--label", "labels", multiple=True, help="A label to predict. Repeatable.  [default: all]")
@click.option("--interval", help="Length of a State.  [default: the last run's, or 1d]")
@click.option("--time-zone", "--timezone", help="Where days begin.  [default: the last run's, or UTC]")
@click.option(
    "--text-model",
    "text_models",
    multiple=True,
    help="Use this model, and do not fit one. Repeatable for text.",
)
@click.option("--hide-text", is_flag=True, help="Predict the test States from the network alone.")
@click.option(
    "--baseline-input",
    type=click.Choice(plan.BASELINE_INPUTS),
    default="scores",
    help="The text model's scores, or words as in the paper.",
)
@click.option(
    "--sets", type=click.Choice(plan.SETS), default="closest", help="How probabilities become label sets."
)
@click.option(
    "--target", type=click.Choice(["emotion", "polarity", "intensity"]), help="For text: what to predict."
)
@click.option("--test", multiple=True, metavar="FILE", help="For text: score on this file, and not by folds.")
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0)
@options.db
@options.table_form
@click.pass_context
def command(ctx: click.Context, task: str, form: str | None, **settings: Any) -> None:
    """Compare methods on your own labelled posts.

    Hides some States' labels, and measures how well each method recovers them. Reads the post and edge
    FILEs if there are any, and else the graph, which it does not change.
    """
    for param in ctx.command.params:
        given = ctx.get_parameter_source(param.name or "") is ParameterSource.COMMANDLINE
        if given and param.name not in BOTH_TASKS and (param.name in TEXT_ONLY) != (task == "text"):
            raise click.UsageError(f"{param.opts[0]} does not apply to --task {task}.")
    if task == "text":
        _text(form, **settings)
    else:
        if settings["folds"] is not None and ctx.get_parameter_source("split") is ParameterSource.DEFAULT:
            settings["split"] = "kfold"
        _network(form, **{name: value for name, value in settings.items() if name not in TEXT_ONLY})


def _text(form: str | None, files: tuple[str, ...], text_models: tuple[str, ...], **settings: Any) -> None:
    from graphsvc.cli import output
    from graphsvc.pipeline.evaluate_text import evaluate_text

    if not files:
        raise click.UsageError("--task text needs a FILE of labelled texts.")
    names = "target", "folds", "seed", "mapping", "encoding"
    chosen = {name: settings[name] for name in names if settings[name] is not None}
    with output.progress_bars() as progress:
        tables = evaluate_text(files, text_models, test=settings["test"], progress=progress, **chosen)
    if form == "json":
        output.print_json(tables)
    elif form == "csv":
        output.print_table(next(iter(tables.values())), form)
    else:
        for name, table in tables.items():
            click.echo(f"{name.capitalize()}:")
            output.print_table(table)
            click.echo()


def _network(
    form: str | None,
    files: tuple[str, ...],
    db: str,
    text_models: tuple[str, ...],
    sweep: str | None,
    **settings: Any,
) -> None:
    from graphsvc.cli import output
    from graphsvc.pipeline.evaluate import evaluate_store, temporary_store
    from graphsvc.store import open_store

    if len(text_models) > 1:
        raise click.UsageError("Give one --text-model, or compare several with --task text.")
    if sweep:
        settings[SWEEPS[sweep]] = settings[SWEEPS[sweep]] or plan.SWEEPS[SWEEPS[sweep]]
        settings["ablation"] = bool(settings["ablation"])
    reading = {name: settings.pop(name) for name in options.INGEST_NAMES}
    chosen = {name: value for name, value in settings.items() if value not in (None, ())}
    with ExitStack() as stack:
        progress = stack.enter_context(output.progress_bars())
        if files:
            store, ingested = stack.enter_context(temporary_store(files, progress=progress, **reading))
            summaries.warn_of_skipped(ingested)
        else:
            store = open_store(db, create=False)
            stack.callback(store.close)
        result = evaluate_store(store, text_model=next(iter(text_models), None), progress=progress, **chosen)
    if form == "json":
        output.print_json(result)
    elif form == "csv":
        output.print_table(result.scores, form)
    else:
        _describe(result)


def _describe(result: Evaluation) -> None:
    import polars as pl

    from graphsvc.analysis.metrics import METRICS
    from graphsvc.cli import output

    def show(table: pl.DataFrame, sign: str) -> None:
        cells = {
            metric: [
                None if value is None else f"{value:{sign}.3f} ±{high - value:.3f}"
                for value, high in table.select(metric, f"{metric}_high").iter_rows()
            ]
            for metric in METRICS
        }
        swept = [name for name in ("train_share", "features") if result.scores[name].n_unique() > 1]
        method = pl.coalesce("without " + pl.col("without"), "method").alias("method")
        output.print_table(table.select(*swept, method).hstack(pl.DataFrame(cells)))

    tested = " to ".join(f"{n:,}" for n in sorted({*result.scores["tested"].sort().gather([0, -1])}))
    click.echo(printable(f"Labels: {', '.join(result.labels)}."))
    click.echo(f"Tested on {tested} of {result.states:,} labelled states ({result.split} split).")
    click.echo("± is a 95% interval. Lower is better for log_loss and calibration.\n")
    show(result.scores, "")
    if result.differences.height:
        click.echo(f"\nEach minus {result.reference}, on the same states:\n")
        show(result.differences, "+")
