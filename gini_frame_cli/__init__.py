"""The `gini-frame` command.

It stands beside `gini_frame` rather than in it, because importing that package imports Polars to
register the namespace, and `--help` must not wait for an engine.
"""

import sys

import click

from gini_frame_cli.options import cli

BAD_INPUT = 2
INTERRUPTED = 130


def main() -> None:
    try:
        status = cli(prog_name="gini-frame", standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        status = BAD_INPUT
    except click.ClickException as error:
        click.echo(f"error: {' '.join(error.format_message().split())}", err=True)
        status = BAD_INPUT
    except click.Abort:
        status = INTERRUPTED
    sys.exit(status)
