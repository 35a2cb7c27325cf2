"""Opening any MODEL: recognising its format by its content, and handing it to its front end."""

import re
from dataclasses import replace
from pathlib import Path

from treec import ir
from treec.files import PathLike, decode_text, errors_in, read_bytes
from treec.ir import ModelError, UnsupportedError
from treec.model import Model

PROBLEM_START = r"(?:\s|\ufeff|#[^\r\n]*+)*+problem\b"
PICKLE_SUFFIXES = (".pkl", ".pickle", ".joblib", ".sav")
TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet")
PICKLE_ADVICE = """this is a pickle, and treec loads none, as one can run any code. If you trust it, run:
    import joblib, treec
    treec.convert(joblib.load({path!r})).save("model.json")"""
UBJSON_ADVICE = 'this is XGBoost\'s binary format; save the model as JSON: booster.save_model("model.json")'


def load(path: PathLike) -> Model:
    """Open treec's JSON, a `.tree` file, PMML, XGBoost JSON or LightGBM text."""
    content = read_bytes(path)
    with errors_in(path):
        if re.match(rb"\x80[\x02-\x05]", content) or Path(path).suffix.lower() in PICKLE_SUFFIXES:
            raise UnsupportedError(PICKLE_ADVICE.format(path=str(path)))
        if re.match(rb"binf|bs64|\{[LlIiU]\0", content):
            raise UnsupportedError(UBJSON_ADVICE)
        if Path(path).suffix.lower() in TABLE_SUFFIXES:
            raise ModelError("this is a table, not a model; MODEL comes before DATA, and `treec learn` makes one")
        model = ir.validate(_read(content))
    return Model.wrap(replace(model, name=Path(path).stem) if model.name == ir.Model.name else model)


def parse(text: str) -> Model:
    """The model of a tree or a decision problem, from its text."""
    return Model.wrap(ir.validate(_read_language(text)))


def is_problem(path: PathLike) -> bool:
    """Whether the file holds a decision problem, whose model is its best policy."""
    return re.match(PROBLEM_START, decode_text(read_bytes(path), errors="replace")) is not None


def _read(content: bytes) -> ir.Model:
    # Front ends are imported as needed, which keeps start-up short.
    if content.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"<"):
        from treec.importers.pmml import read_pmml

        return read_pmml(content)
    text = decode_text(content)
    start = text.lstrip()[:100]
    if not start:
        raise ModelError("the file is empty")
    if start.startswith(("{", "[")) and re.search(r'"learner"\s*:\s*\{', text):
        from treec.importers.xgboost import read_xgboost

        return read_xgboost(text)
    if start.startswith(("{", "[")):
        from treec.modelfile import decode_model

        return decode_model(text)
    if re.match(r"tree\s+version=", start):
        from treec.importers.lightgbm import read_lightgbm

        return read_lightgbm(text)
    return _read_language(text)


def _read_language(text: str) -> ir.Model:
    if re.match(PROBLEM_START, text):
        from treec.analysis.api import read_policy

        return read_policy(text)
    from treec.dsl.reader import read_tree

    return read_tree(text)
