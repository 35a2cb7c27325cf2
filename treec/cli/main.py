"""Finds the subcommand and turns errors into one message and an exit status."""

import gc
import os
import signal
import sys
from importlib import import_module

import click

from treec.cli.common import BAD_INPUT
from treec.ir import TreecError, did_you_mean

COMMANDS = (
    *("learn", "compile", "predict", "verify"),
    *("evaluate", "prune", "splits"),
    *("rules", "show", "check", "diff", "report"),
    "solve",
)


class LazyGroup(click.Group):
    """Imports only the subcommand that runs, to keep start-up short."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if cmd_name not in COMMANDS:
            ctx.fail(f"there is no command {cmd_name!r}{did_you_mean(cmd_name, COMMANDS)}")
        command: click.Command = import_module(f"treec.cli.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except TreecError as error:
            click.echo(f"treec: {error}", err=True)
            ctx.exit(BAD_INPUT)
        except KeyboardInterrupt:
            click.echo("treec: interrupted", err=True)
            ctx.exit(128 + signal.SIGINT)
        except BrokenPipeError:
            _discard_output()
            ctx.exit(141)  # What a shell reports for a program that a closed pipe ended.
        except OSError as error:
            if error.errno is None:  # Not the system's, so a bug.
                raise
            _discard_output()
            click.echo(f"treec: {error.filename or 'cannot write the result'}: {error.strerror}", err=True)
            ctx.exit(BAD_INPUT)
        except MemoryError:
            click.echo("treec: out of memory", err=True)
            ctx.exit(BAD_INPUT)


def _discard_output() -> None:
    """Python flushes standard output as it exits, which would fail again."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="treec", prog_name="treec")
def treec() -> None:
    """Learn, import or write a decision tree, and compile it to exact Python, SQL, Bash or awk.

    Exit status: 0 success, 1 a finding, 2 bad input, 3 undecided.
    """


def run() -> None:
    # Models are millions of small objects with no cycles, which the collector would scan again and again.
    gc.set_threshold(200_000, 50, 50)
    # As an exception, so that a half-written output file is cleared away.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    treec(prog_name="treec")
