"""Users' text must not drive the terminal, and must reach a pipe as it is."""

import re
import sys

import click

CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def printable(line: str) -> str:
    return CONTROL.sub(" ", line)


def print_text(text: str) -> None:
    if sys.stdout.isatty():
        text = "\n".join(map(printable, text.split("\n")))
    click.echo(text, nl=False, color=True)  # else click drops whatever looks like an escape sequence


def warn(message: str) -> None:
    click.echo(f"Warning: {printable(message)}", err=True)
