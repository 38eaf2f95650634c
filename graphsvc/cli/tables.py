"""Options of the commands that read a table of texts."""

import click

from graphsvc.cli import options

table_options = options.together(
    click.option(
        "--map",
        "mapping",
        multiple=True,
        callback=options.pairs,
        metavar="OURS=THEIRS",
        help="Name a column, as in text=body.",
    ),
    click.option("--encoding", help="For a file that is not Unicode, as in cp1252."),
)
