"""What a learner records about its work. None of it changes a prediction."""

from msgspec import Struct, field


class Stats(Struct, frozen=True, gc=False, omit_defaults=True, forbid_unknown_fields=True):
    """The training rows that reached a node."""

    weight: float
    """Their total weight, which is their number unless rows or classes were weighted."""
    counts: tuple[float, ...] | None = None
    """The weight of each class."""
    value: float | None = None
    """The mean or median of a numeric target."""
    impurity: float | None = None
    p_value: float | None = None
    """The adjusted p-value of the node's split."""


class CpRow(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """One tree of the cost-complexity pruning sequence, with errors relative to the root's."""

    cp: float
    nsplit: int
    rel_error: float
    xerror: float | None = None
    xstd: float | None = None


class Training(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    algorithm: str
    rows: int
    options: dict[str, object] = field(default_factory=dict)
    cp_table: tuple[CpRow, ...] = ()
    scores: dict[str, float] = field(default_factory=dict)
    """Held-out or out-of-bag scores, by name."""
