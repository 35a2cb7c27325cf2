"""PMML 3 and 4: trees, rule sets and ensembles of them."""

from treec.importers.assembly import Predictor, assemble
from treec.importers.pmml.document import Element, parse_document
from treec.importers.pmml.fields import read_input
from treec.importers.pmml.models import MODELS, Reader
from treec.importers.pmml.predicates import Predicates
from treec.importers.pmml.scope import Scope
from treec.importers.pmml.targets import Classes
from treec.ir import Ensemble, Model, ModelError, UnsupportedError
from treec.notices import notice

TARGET_USES = ("target", "predicted")
USES = ("active", *TARGET_USES, "supplementary", "frequencyWeight", "analysisWeight")


def read_pmml(content: bytes) -> Model:
    document = parse_document(content)
    if document.tag != "PMML":
        raise ModelError(f"this XML is not PMML: it starts with <{document.tag}>")
    if not document["version"].startswith(("3", "4")):
        raise document.unsupported(f"version {document['version']}")
    # A regression is read only as the last link of a chain.
    document.allow(("DataDictionary", "TransformationDictionary", *MODELS.keys() - {"RegressionModel"}))
    try:
        return _read_model(document, document.one(MODELS, "model"))
    except RecursionError:  # Each kind of nesting has its own limit, but they can be stacked.
        raise UnsupportedError("segments, derived fields and expressions nest too deeply") from None


def _read_model(document: Element, model: Element) -> Model:
    declared = {field["name"]: field for field in document.inside("DataDictionary", "DataField")}
    uses = model.inside("MiningSchema", "MiningField")
    targets = [use for use in uses if use.choice("usageType", USES, "active") in TARGET_USES]
    active = [use for use in uses if use.choice("usageType", USES, "active") == "active"]
    for use in active + targets:
        if use["name"] not in declared:
            raise use.invalid(f"names {use['name']!r}, which is not in the data dictionary")
    if len(targets) > 1:
        raise targets[1].unsupported("for one of several targets")
    target = targets[0]["name"] if targets else None
    fields = {use["name"]: read_input(declared[use["name"]], use) for use in active}
    inputs = [field.column.input for field in fields.values()]
    shared = [field for part in document.all("TransformationDictionary") for field in part.all("DerivedField")]
    scope = Scope(fields, shared + model.inside("LocalTransformations", "DerivedField"))
    is_classifier = model.choice("functionName", ("classification", "regression")) == "classification"
    reader = Reader(Classes(declared[target] if target and is_classifier else None, model), Predicates())
    predictor = reader.label(model, scope, {}) if is_classifier else _regressor(reader, model, scope)
    if is_classifier and not predictor.classes:
        raise model.invalid("names no classes")
    for field in model.inside("Output", "OutputField"):
        if field.get("feature") in ("transformedValue", "decision") and field.get("isFinalResult") != "false":
            notice(f"line {field.line}: the output field {field['name']!r} is left out; treec gives the prediction")
    return assemble(inputs, predictor, target)


def _regressor(reader: Reader, model: Element, scope: Scope) -> Predictor:
    total = reader.number(model, scope, {})
    if total.link == "1 + exp":
        raise model.unsupported("whose result is one more than an exponential")
    return Predictor(total.trees, None if total.is_single_tree else Ensemble((total.base,), total.divisor, total.link))
