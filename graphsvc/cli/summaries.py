"""What a finished job did, in a line or two."""

from typing import TYPE_CHECKING

from graphsvc.cli.terminal import warn

if TYPE_CHECKING:
    from graphsvc.pipeline.ingest import Ingested
    from graphsvc.pipeline.runs import Run


def by_reason(counts: dict[str, int]) -> str:
    return ", ".join(f"{reason}: {count:,}" for reason, count in counts.items())


def describe_ingest(result: Ingested) -> str:
    changed = (
        f", updated {result.updated:,} and deleted {result.deleted:,}"
        if result.updated or result.deleted
        else ""
    )
    return (
        f"Read {result.posts:,} posts ({result.reposts:,} reposts) by {result.authors:,} authors. "
        f"Added {result.new:,} posts, {result.new_users:,} users and {result.new_edges:,} edges{changed}."
    )


def warn_of_skipped(result: Ingested) -> None:
    if result.skipped:
        saved = f" The bad rows are in {result.skipped_file}" if result.skipped_file else ""
        warn(f"Skipped {sum(result.skipped.values()):,} rows ({by_reason(result.skipped)}).{saved}")


def describe_run(run: Run) -> str:
    counts, settings = run.counts, run.settings
    unscored = f" (left unscored, {by_reason(counts['unscored'])})" if counts["unscored"] else ""
    outcome = "converged" if run.converged else "did not converge"
    return (
        f"{counts['scored']:,} of {counts['posts']:,} posts have scores{unscored}.\n"
        f"Inferred {counts['states']:,} states of {settings.interval} ({settings.time_zone}) "
        f"by {run.method}: {outcome} in {run.sweeps} sweeps, {sum(run.timings.values()):.1f} s."
    )


def warn_of_run(run: Run) -> None:
    if run.counts.get("advice"):
        warn(run.counts["advice"])
    if not run.converged:
        warn("Inference did not converge, so the marginals are approximate. Shares are not affected.")


def describe_tables(rows: dict[str, int]) -> str:
    return f"{rows['User']:,} users, {rows['Post']:,} posts and {rows['State']:,} states"
