"""The layout of each target and report, as jinja2 templates."""
