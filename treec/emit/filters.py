"""What the Python, Bash and awk filters agree on when they read a cell. The patterns suit all three languages."""

import re

from treec.ir import Model, features

WHOLE_WITH_ZEROS = features.WHOLE_WITH_ZEROS
GROUPED = "[-+]?[1-9][0-9]?[0-9]?,[0-9][0-9][0-9]"
"""Its comma may mark decimals or thousands."""
DECIMAL_COMMA = features.DECIMAL_COMMA
OTHER_SPACES = (
    "\x1c\x1d\x1e\x1f\x85\xa0\u1680" + "".join(map(chr, range(0x2000, 0x200B))) + "\u2028\u2029\u202f\u205f\u3000"
)
"""What `str.strip` drops, beyond the spaces of the C locale."""

TWO_WAYS = "its comma may mark decimals or thousands, so write it with a point or none"
MIXED_MARKS = "the numbers have both points and commas; use one decimal mark and no other"


def has_numbered_categories(model: Model) -> bool:
    """Whether some text is a whole number, which a spreadsheet may have written as `12.0`."""
    texts = (value for known in model.known_categories.values() for value in known if isinstance(value, str))
    return any(re.fullmatch("-?[0-9]+", text) for text in texts)
