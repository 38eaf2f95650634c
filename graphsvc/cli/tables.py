"""Options of the commands that read users' tables."""

import click

from graphsvc.cli import options

table_options = options.together(
    click.option(
        "--map",
        "mapping",
        multiple=True,
        callback=options.pairs,
        metavar="OURS=THEIRS",
        help="Name a table's column, as in --map text=Tweet. Repeatable.",
    ),
    click.option("--encoding", help="For a file that is not Unicode, as in cp1252."),
)
