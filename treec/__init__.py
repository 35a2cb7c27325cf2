"""treec compiles decision trees to exact, readable Python, SQL and Bash."""

from importlib import import_module
from typing import Any

# Imported on first use, so that compiling a model does not wait for numpy.
_HOMES = {
    "Model": "treec.model",
    "TreecError": "treec.ir.errors",
    "ModelError": "treec.ir.errors",
    "DataError": "treec.ir.errors",
    "OptionError": "treec.ir.errors",
    "UnsupportedError": "treec.ir.errors",
    "learn": "treec.learners.api",
    "prune": "treec.learners.api",
    "splits": "treec.learners.api",
    "TreeClassifier": "treec.learners.estimators",
    "TreeRegressor": "treec.learners.estimators",
    "load": "treec.loading",
    "parse": "treec.loading",
    "convert": "treec.importers.api",
    "solve": "treec.analysis.api",
    "compile": "treec.emit.api",
    "evaluate": "treec.scoring.metrics",
    "verify": "treec.audit.verify",
    "check": "treec.audit.check",
    "diff": "treec.audit.diff",
    "rules": "treec.view.api",
    "show": "treec.view.api",
    "report": "treec.view.api",
}
# A star import leaves out the estimators, which need scikit-learn, and `compile`, which would hide the built-in.
__all__ = [name for name in _HOMES if name not in ("TreeClassifier", "TreeRegressor", "compile")]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'treec' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return list(_HOMES)
