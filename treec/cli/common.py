"""Options and exit statuses that several subcommands share."""

import click
import msgspec

from treec.files import write_output

FINDING = 1
BAD_INPUT = 2
UNDECIDED = 3

model_argument = click.argument("model_path", metavar="MODEL")
output_option = click.option("-o", "--output", metavar="FILE", help="Write to FILE instead of standard output.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")


def write_json(output: str | None, result: object) -> None:
    write_output(output, msgspec.json.format(msgspec.json.encode(result)) + b"\n")
