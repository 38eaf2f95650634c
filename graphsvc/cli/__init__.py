"""The `graphsvc` command: a thin front end over the Python API."""

import importlib
import io
import pkgutil
import sys
from typing import Any

import click

from graphsvc.cli import commands
from graphsvc.errors import GraphsvcError


class Commands(click.Group):
    """Finds subcommands in `commands/`, and turns expected errors into one line."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [module.name for module in pkgutil.iter_modules(commands.__path__)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = importlib.import_module(f"{commands.__name__}.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        # On Windows a pipe could not otherwise take an emoji, and line feeds within a post would change.
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", newline="\n")
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly on this, as `| head` needs
        except (GraphsvcError, OSError) as error:
            raise click.ClickException(str(error)) from error


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(package_name="graphsvc")
def main() -> None:
    """Find who in a social network feels what, when, and whether it spreads.

    Try `graphsvc demo`, then `graphsvc analyze` on your own export.
    """
