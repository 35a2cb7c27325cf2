"""The limits on a model, far above real use. `docs/limits.md` lists them for users."""

MAX_FILE_BYTES = 500_000_000
MAX_NODES = 5_000_000
MAX_GUARD_DEPTH = 50
"""How deeply and, or and not may nest in one guard."""
MAX_RULES = 500_000
"""How many rules, AND chains or written-out leaves one tree may expand to."""
