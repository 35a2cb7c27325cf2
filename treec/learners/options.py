"""Every learning option: its meaning, its range and the algorithms that take it. The command line lists these."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from math import inf, isfinite
from numbers import Integral, Real
from typing import Any, NamedTuple, cast

# ruff: noqa: RUF009 (`_option` returns a `field`)
from treec.ir import OptionError, did_you_mean

ALGORITHMS = ("cart", "id3", "c45", "ctree", "chaid", "forest")
SINGLE_TREES = ALGORITHMS[:-1]
CLASS_CRITERIA, NUMBER_CRITERIA = ("gini", "entropy"), ("squared_error", "absolute_error")
SEARCHABLE = ("max_depth", "min_split", "min_leaf")
"""These may be lists, from which cross-validation chooses."""
FOR_SPLITS = (
    "task",
    "features",
    "ignore",
    "categorical",
    "ordered",
    "weights",
    "class_weight",
    "criterion",
    "min_leaf",
)

OTHER_NAMES = {
    "n_estimators": "trees",
    "ntree": "trees",
    "mtry": "max_features",
    "minbucket": "min_leaf",
    "xval": "folds",
    "cv": "folds",
    "random_state": "seed",
    "n_jobs": "threads",
    "sample_weight": "weights",
    "j48": "c45",
    "rpart": "cart",
    "rf": "forest",
    "mse": "squared_error",
    "mae": "absolute_error",
}
"""What scikit-learn, R and Weka call an option or a choice, where the spelling alone would give no hint."""
ROWS_FOR_TEN_FOLDS = 200_000

BY_COMPLEXITY = ("cv", "cp", "1se")
BY_VALIDATION = ("reduced_error", "pre")
CHOICES_BY_ALGORITHM: dict[str, dict[str, tuple[str, ...]]] = {
    # The first of each is the algorithm's default.
    "prune": {
        "cart": ("cv", "none", "cp", "1se", *BY_VALIDATION),
        "c45": ("pessimistic", "none", *BY_VALIDATION),
        **dict.fromkeys(("id3", "ctree", "chaid"), ("none", *BY_VALIDATION)),
        "forest": ("none",),
    },
    "missing": {
        "cart": ("learned", "surrogates", "majority"),
        "forest": ("learned", "majority"),
        "c45": ("fractional",),
        "id3": ("majority",),
        "ctree": ("majority",),
        "chaid": ("learned",),
    },
    "criterion": {
        **dict.fromkeys(("cart", "forest"), CLASS_CRITERIA + NUMBER_CRITERIA),
        **dict.fromkeys(("id3", "c45"), ("entropy",)),
    },
}


class Spec(NamedTuple):
    help: str
    kind: type | tuple[str, ...] | None
    """`int`, `float`, `bool`, the choices, or `None` for a value that is checked against the data."""
    algorithms: tuple[str, ...] = ALGORITHMS
    low: float = 0
    high: float = inf
    exclusive: bool = False


def _option(default: Any, *spec: Any, **limits: Any) -> Any:
    return field(default=default, metadata={"spec": Spec(*spec, **limits)})


def _choice_by_algorithm(name: str, description: str) -> Any:
    by_algorithm = CHOICES_BY_ALGORITHM[name]
    choices = tuple(dict.fromkeys(choice for choices in by_algorithm.values() for choice in choices))
    return _option(None, description, choices, tuple(by_algorithm))


@dataclass(frozen=True, eq=False)
class Options:
    """Once `settle` has run, `None` means unlimited or unused."""

    algorithm: str = _option("cart", "How to grow the tree; cart by default.", ALGORITHMS)
    task: str | None = _option(None, "Inferred from the target by default.", ("classification", "regression"))
    features: Sequence[str] = _option((), "Use only these columns, whatever they hold.", None)
    ignore: Sequence[str] = _option((), "Leave out these columns.", None)
    categorical: Sequence[str] = _option((), "Read these columns as categories.", None)
    ordered: Any = _option(None, "A column of ordered categories, with its levels from low to high.", None)
    weights: Any = _option(None, "The column that holds each row's weight.", None)
    class_weight: Any = _option(None, "'balanced', or a weight for each class.", None)
    criterion: str | None = _choice_by_algorithm("criterion", "The impurity that splits lower.")
    max_depth: Any = _option(None, "The most tests on the way to a leaf.", int)
    min_split: Any = _option(None, "The fewest rows in a node that is split.", int, low=2)
    min_leaf: Any = _option(None, "The fewest rows in a leaf.", int, low=1)
    min_weight_fraction_leaf: float = _option(
        0.0, "The smallest share of the total weight in a leaf.", float, ("cart", "forest"), high=0.5
    )
    min_gain: float = _option(0.0, "The least fall in a node's impurity.", float, ("cart", "id3", "c45", "forest"))
    missing: str | None = _choice_by_algorithm("missing", "How missing values are routed.")
    category_splits: str = _option(
        "subset", "How categories are parted in two.", ("subset", "one_vs_rest"), ("cart", "forest")
    )
    feature_choice: str = _option(
        "best", "'random' picks among the better-than-average features.", ("best", "random"), ("cart", "id3", "c45")
    )
    prune: str | None = _choice_by_algorithm("prune", "How to prune; for cart, cv by default.")
    cp: Any = _option(None, "Keep splits worth more than this share of the root's error.", float, ("cart",), high=1)
    ccp_alpha: Any = _option(None, "Keep splits worth more than this much impurity.", float, ("cart",))
    confidence: float = _option(0.25, "Lower prunes more; 0.25 by default.", float, ("c45",), high=0.5, exclusive=True)
    alpha: float = _option(0.05, "The significance level; 0.05 by default.", float, ("ctree", "chaid"), 0, 1, True)
    bins: int = _option(10, "How many bins a number column is cut into; 10 by default.", int, ("chaid",), 2, 1000)
    validation: Any = _option(None, "The table, or the share of the rows, to prune on.", None, SINGLE_TREES)
    folds: Any = _option(None, "Cross-validate on this many folds, or on a column of fold numbers.", None)
    holdout: float | None = _option(None, "Keep this share of the rows for a test.", float, high=0.99, exclusive=True)
    trees: int = _option(100, "How many trees; 100 by default.", int, ("forest",), 1, 100_000)
    max_features: Any = _option(
        None, "Features to try at each node: a count, a share, sqrt or log2.", None, ("forest",)
    )
    bootstrap: bool = _option(True, "Grow each tree on rows drawn with replacement.", bool, ("forest",))
    max_distinct: int = _option(
        5000, "In a database, cut a column with more values than this at quantiles.", int, ("cart",), 2, 1_000_000
    )
    threads: int | None = _option(None, "Threads for a forest or for folds; by default, all cores.", int, low=1)
    seed: int = _option(0, "Decides every random choice; 0 by default.", int, high=2**32 - 1)

    given: frozenset[str] = frozenset()
    """The options that the user set."""
    for_a_file: bool = False
    """Whether the model is no use unless it can be saved."""
    min_leaf_weight: float = 0.0
    """`min_weight_fraction_leaf` as a weight, once the total is known."""

    @property
    def cuts_like_rpart(self) -> bool:
        """Whether complexity is measured in errors, and thresholds are tested with `<`."""
        return self.prune in ("cp", "1se") and self.ccp_alpha is None

    @property
    def weights_are_counts(self) -> bool:
        """To J48, party and CHAID, a weight is a number of rows."""
        return self.algorithm in ("c45", "ctree", "chaid")

    def sized_for(self, rows: int) -> "Options":
        """On a large table, the default tree has fewer folds: each is a tree to grow, and half the rows are plenty."""
        if self.prune != "cv" or "folds" in self.given:
            return self
        return replace(self, folds=min(max(10 * ROWS_FOR_TEN_FOLDS // rows, 2), 10))


SPECS: dict[str, Spec] = {option.name: option.metadata["spec"] for option in fields(Options) if option.metadata}


def check_options(given: Mapping[str, Any]) -> Options:
    """The options as far as they can be checked without the data. One that is `None` counts as not given."""
    for name in given:
        if name not in SPECS:
            raise OptionError(f"there is no option {name!r}{_hint(name, SPECS)}")
    values = {name: check_value(name, value) for name, value in given.items() if value is not None}
    options = Options(**values, given=frozenset(values))
    algorithm = options.algorithm
    for name, value in values.items():
        if algorithm not in SPECS[name].algorithms:
            raise OptionError(f"{name} does not apply to {algorithm}; it is for {_either(SPECS[name].algorithms)}")
        allowed = CHOICES_BY_ALGORITHM.get(name, {}).get(algorithm)
        if allowed and value not in allowed:
            raise OptionError(f"{name}={value!r} does not apply to {algorithm}, which takes {_either(allowed)}")
    options = replace(options, prune=options.prune or _implied_pruning(options))
    _check_combinations(options)
    needs_folds = options.prune in ("cv", "1se") or any(isinstance(values.get(name), list) for name in SEARCHABLE)
    return replace(options, folds=10) if needs_folds and options.folds is None else options


def check_value(name: str, value: Any, spec: Spec | None = None) -> Any:
    spec = spec or SPECS[name]
    if name in ("features", "ignore", "categorical"):
        return tuple(map(str, value)) if is_list(value) else (str(value),)
    if name in SEARCHABLE and is_list(value):
        choices = [None if choice is None else _check_number(name, choice, spec) for choice in value]
        if not choices:
            raise OptionError(f"{name} lists no values")
        return choices if len(choices) > 1 else choices[0]
    if isinstance(spec.kind, tuple) and not (isinstance(value, str) and value in spec.kind):
        raise OptionError(f"{name} must be {_either(spec.kind)}, not {value!r}{_hint(str(value), spec.kind)}")
    if spec.kind is bool and value not in (True, False):
        raise OptionError(f"{name} must be True or False, not {value!r}")
    return _check_number(name, value, spec) if spec.kind in (int, float) else value


def is_list(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)


def _check_number(name: str, value: Any, spec: Spec) -> Any:
    whole = spec.kind is int
    if isinstance(value, Integral if whole else Real) and not isinstance(value, bool):
        number = (int if whole else float)(cast(Any, value))
        if (number > spec.low if spec.exclusive else number >= spec.low) and number <= spec.high and isfinite(number):
            return number
    low = f"above {spec.low}" if spec.exclusive else f"at least {spec.low}"
    high = f" and at most {spec.high}" if spec.high < inf else ""
    raise OptionError(f"{name} must be a {'whole ' * whole}number that is {low}{high}, not {value!r}")


def _hint(word: str, known: Iterable[str]) -> str:
    return did_you_mean(OTHER_NAMES.get(word.lower(), word), known)


def _either(choices: Sequence[str]) -> str:
    return " or ".join(filter(None, [", ".join(choices[:-1]), choices[-1]]))


def _implied_pruning(options: Options) -> str:
    if options.given & {"cp", "ccp_alpha"}:
        return "cp"
    return "reduced_error" if "validation" in options.given else CHOICES_BY_ALGORITHM["prune"][options.algorithm][0]


def _check_combinations(options: Options) -> None:
    needs = {"cp": BY_COMPLEXITY, "ccp_alpha": ("cp",), "confidence": ("pessimistic",), "validation": BY_VALIDATION}
    for name, prunings in needs.items():
        if name in options.given and options.prune not in prunings:
            raise OptionError(f"{name} does not apply with prune={options.prune!r}; it is for {_either(prunings)}")
    if options.given >= {"cp", "ccp_alpha"}:
        raise OptionError("give cp or ccp_alpha, not both")
    if options.criterion == "absolute_error" and options.category_splits == "one_vs_rest":
        raise OptionError("category_splits='one_vs_rest' does not apply with criterion='absolute_error'")
    if isinstance(options.folds, Real):
        check_value("folds", options.folds, Spec("", int, low=2, high=1000))
    if isinstance(options.validation, Real):
        check_value("validation", options.validation, SPECS["holdout"])


def task_reasons(options: Options) -> dict[str, str]:
    """Each task that the options ask for, with an option that does."""
    reasons = {options.task: f"task={options.task!r}"} if options.task else {}
    if options.algorithm in ("id3", "c45", "chaid"):
        reasons["classification"] = f"algorithm={options.algorithm!r}"
    if options.class_weight is not None:
        reasons["classification"] = "class_weight"
    if options.criterion:
        task = "classification" if options.criterion in CLASS_CRITERIA else "regression"
        reasons[task] = f"criterion={options.criterion!r}"
    return reasons


def implied_task(options: Options) -> str | None:
    reasons = task_reasons(options)
    if len(reasons) > 1:
        raise OptionError(f"{reasons['classification']} is for classes, and does not go with {reasons['regression']}")
    return next(iter(reasons), None)


def settle(options: Options, task: str) -> Options:
    """Fill in the defaults that depend on the algorithm, the pruning and the task."""
    algorithm, criteria = options.algorithm, CLASS_CRITERIA if task == "classification" else NUMBER_CRITERIA
    by_entropy = task == "classification" and (algorithm in ("id3", "c45") or options.prune == "cv")
    min_split, min_leaf = _default_sizes(options)
    default_cp = {"cv": 0.001, "cp": 0.01, "1se": 0.01}.get(options.prune or "") if options.ccp_alpha is None else None
    return replace(
        options,
        task=task,
        criterion=options.criterion or ("entropy" if by_entropy else criteria[0]),
        max_depth=10 if options.prune == "cv" and "max_depth" not in options.given else options.max_depth,
        missing=options.missing or CHOICES_BY_ALGORITHM["missing"][algorithm][0],
        min_split=options.min_split or min_split,
        min_leaf=options.min_leaf or min_leaf,
        cp=default_cp if options.cp is None else options.cp,
        validation=0.25 if options.validation is None and options.prune in BY_VALIDATION else options.validation,
    )


def _default_sizes(options: Options) -> tuple[int, int]:
    """`min_split` and `min_leaf`, as the algorithm's usual program has them."""
    if options.cuts_like_rpart:
        min_split = options.min_split or 3 * (options.min_leaf or 0) or 20
        return min_split, max(round(min_split / 3), 1)
    if options.algorithm in ("ctree", "chaid"):
        return 20, 7
    return 2, 2 if options.algorithm == "c45" else 5 if options.prune == "cv" else 1


def recorded(options: Options) -> dict[str, object]:
    """The settings that a model file keeps: those that shaped the tree and are plain values."""
    names = {"criterion", "max_depth", "min_split", "min_leaf", "missing", "prune", "cp", "folds", *options.given} - {
        "algorithm"
    }
    values = {name: getattr(options, name) for name in SPECS if name in names and name != "threads"}
    return {name: value for name, value in values.items() if type(value) in (str, int, float, bool)}
