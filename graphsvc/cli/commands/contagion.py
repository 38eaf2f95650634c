import textwrap
from typing import Any

import click

import graphsvc
from graphsvc.cli import options


@click.command("contagion")
@options.db
@options.table_form
@click.option("--brief", is_flag=True, help="Only the effects and verdicts, which is quicker.")
def command(db: str, form: str | None, brief: bool) -> None:
    """Test whether each emotion spreads along ties.

    The effect is the change in a user's share of an emotion per unit of their ties' mean share one interval
    earlier, allowing for the user's own past, who they are, and what happened in their community.
    """
    import polars as pl

    from graphsvc.cli import output

    with graphsvc.open(db, create=False) as graph, output.progress_bars() as progress:
        result = graph.contagion(details=not brief and form != "csv", progress=progress)
    if form == "json":
        output.print_json(result)
    elif form == "csv":
        output.print_table(pl.json_normalize(result["emotions"], separator="_"), form)
    else:
        print_verdicts(result)
        if not brief:
            print_details(result)


def print_verdicts(result: dict[str, Any]) -> None:
    """The headline of a contagion result, for people."""
    _say(result["summary"])
    data = result["data"]
    _say(
        f"{data['usable_states']:,} of {data['states']:,} states, from {data['usable_users']:,} of "
        f"{data['users']:,} users, follow a tie's post by one interval ({result['interval']})."
    )
    rows = [row for row in result["emotions"] if row["effect"] is not None]
    _table(
        "Change in own share per unit of the ties' earlier share, with 95% intervals",
        [
            {
                "emotion": row["emotion"],
                "naive": _span(row["naive"]),
                "controlled": _span(row),
                "verdict": row["verdict"],
            }
            for row in rows
        ],
    )
    # A verdict needs its reason where the table alone would suggest another.
    for row in rows:
        if (row["spreads"] or row["low"] > 0) and row["reason"] != result["summary"]:
            click.echo()
            _say(row["reason"])


def print_details(result: dict[str, Any]) -> None:
    judged = [row for row in result["emotions"] if row["effect"] is not None]
    _table(
        "Two checks, which must be above zero, and two placebos (real spread can lift the future one)",
        [
            {
                "emotion": row["emotion"],
                "beyond two hops": _span(row["beyond_two_hops"]),
                "beyond same time": _span(row["beyond_same_time"]),
                **{name: _span(placebo) for name, placebo in row["placebos"].items()},
            }
            for row in judged
        ],
    )
    _table(
        "Effect by type of tie",
        [
            {"emotion": row["emotion"], **{kind["type"]: _span(kind) for kind in row["edge_types"]}}
            for row in judged
            if len(row["edge_types"]) > 1
        ],
    )
    _table(
        "One emotion among ties, and another one interval later (associations, without the two checks)",
        [
            {"among ties": row["emotion"], "own": then["emotion"], "effect": _span(then)}
            for row in judged
            for then in row["followed_by"]
            if then["clear"] and then["emotion"] != row["emotion"]
        ],
    )
    _table(
        "Correlation of users' mean shares by distance, homophily included (* above the range of chance)",
        [
            {
                "emotion": row["emotion"],
                **{
                    f"{hop['hops']} away": f"{hop['similarity']:+.3f}"
                    + "*" * (hop["similarity"] > hop["null_high"])
                    for hop in row["hops"]
                },
            }
            for row in result["emotions"]
            if row["hops"]
        ],
    )
    for ranking in ("influential", "susceptible"):
        _table(
            f"Most {ranking} users",
            [
                {"emotion": row["emotion"], "user": user["handle"], "effect": _span(user)}
                for row in judged
                if row["spreads"]
                for user in row[ranking][:3]
                if user["effect"] > row["effect"] + 0.01  # else nobody stands out
            ],
        )
    _print_observations(result["observations"])


def _print_observations(seen: dict[str, Any]) -> None:
    click.echo()
    together = max(seen["co_occurrence"], key=lambda pair: pair["share"])
    if together["share"]:
        _say(
            f"{sum(seen['label_counts'][2:]):.0%} of states hold several emotions, most often "
            f"{together['first']} and {together['second']} ({together['share']:.0%})."
        )
    if seen["friends"]["pairs"] and seen["strangers"]["pairs"]:
        _say(
            f"Tied users have an emotion in common in {seen['friends']['mean']:.0%} of the intervals in "
            f"which both post, and strangers in {seen['strangers']['mean']:.0%}."
        )
    if seen["lags"]:
        by_lag = ", ".join(f"{lag['lag']}: {lag['mean']:.2f}" for lag in seen["lags"])
        _say(f"Overlap with a user's own emotions, by intervals earlier: {by_lag}.")


def _span(estimate: dict[str, Any]) -> str:
    return "" if estimate["effect"] is None else "{effect:+.3f} [{low:+.3f}, {high:+.3f}]".format(**estimate)


def _say(text: str) -> None:
    click.echo(textwrap.fill(text, 100))


def _table(title: str, rows: list[dict[str, str]]) -> None:
    import polars as pl

    from graphsvc.cli import output

    if rows:
        click.echo(f"\n{title}:")
        output.print_table(pl.DataFrame(rows))
