"""The records of the model file. `docs/model-format.md` describes them."""

from typing import Literal

from msgspec import UNSET, Struct, UnsetType, field

from treec.ir import Ensemble, Feature, Label, Model, Stats, Training

VERSION = 1


class Record(Struct, omit_defaults=True, forbid_unknown_fields=True, gc=False):
    pass


class IntervalRecord(Record):
    above: float | None = None
    at_least: float | None = None
    below: float | None = None
    at_most: float | None = None


class GuardRecord(Record):
    """Exactly one of `feature`, `all`, `any` and `not`. With `feature`, the fields after it give a set of values."""

    all: "list[GuardRecord] | None" = None
    any: "list[GuardRecord] | None" = None
    negated: "GuardRecord | None" = field(default=None, name="not")
    feature: str | None = None
    intervals: list[IntervalRecord] | None = None
    listed: list[str | int | bool] | None = field(default=None, name="in")
    unlisted: list[str | int] | None = field(default=None, name="not_in")
    missing: bool = False
    unknown: "GuardRecord | None" = None


class BranchRecord(Record):
    guard: GuardRecord = field(name="if")
    child: int = field(name="then")
    line: int | None = None


class NodeRecord(Record):
    """A node has `branches`, and a leaf has `value`."""

    id: int
    branches: list[BranchRecord] | None = None
    otherwise: int | None = field(default=None, name="else")
    value: Label | UnsetType | None = UNSET
    scores: tuple[float, ...] | None = None
    line: int | None = None
    stats: Stats | None = None


class TreeRecord(Record, kw_only=True):
    weight: float = 1.0
    output: int | None = 0
    nodes: list[NodeRecord]


class Heading(Struct):
    """What every version of the format begins with."""

    format: Literal["treec"]
    version: int


class ModelRecord(Record, kw_only=True):
    format: Literal["treec"]
    version: int
    name: str = Model.name
    description: str = ""
    target: str | None = None
    classes: tuple[Label, ...] = ()
    features: tuple[Feature, ...]
    ensemble: Ensemble | None = None
    training: Training | None = None
    trees: list[TreeRecord]
