"""The refusals that several importers share."""

from treec.ir import UnsupportedError


def custom_objective() -> UnsupportedError:
    return UnsupportedError("a custom objective is not supported: the model does not say what its scores mean")


def several_targets(count: int) -> UnsupportedError:
    return UnsupportedError(f"the model has several targets ({count}); fit one model for each")


def needs_table(problem: str) -> UnsupportedError:
    return UnsupportedError(f"{problem}; give the training table too: treec.convert(fitted, data=frame)")
