"""Filling in the templates."""

from functools import cache

import jinja2


@cache
def _environment() -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.PackageLoader("treec.templates", "."),
        autoescape=jinja2.select_autoescape(["html.jinja"], default_for_string=False),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )


def fill(template: str, /, **values: object) -> str:
    """Only `*.html.jinja` templates escape their values; for the others, that is the target's job."""
    return _environment().get_template(template).render(values)
