"""The right values are worked out from the PMML 4.4 specification."""

from math import exp

import pytest

import treec
from tests.importers.pmml_text import (
    answers,
    compound,
    document,
    node,
    predictions,
    read,
    schema,
    segmented,
    simple,
    stump,
    tree,
)
from treec.importers.pmml import read_pmml

X_LOW, X_HIGH, Z_LOW = simple("x", "lessThan", 5), simple("x", "greaterThan", 7), simple("z", "lessThan", 5)
X = '<FieldRef field="x"/>'


@pytest.mark.parametrize(
    ("attributes", "expected"),
    [
        ("", [1, 2, None, None]),
        ('noTrueChildStrategy="returnLastPrediction"', [1, 2, 9, 9]),
        ('missingValueStrategy="lastPrediction"', [1, 2, None, 9]),
        ('missingValueStrategy="nullPrediction" noTrueChildStrategy="returnLastPrediction"', [1, 2, 9, None]),
        ('missingValueStrategy="defaultChild"', [1, 2, None, 2]),
    ],
)
def test_missing_value_strategies(attributes, expected):
    root = node(9, "<True/>", node(1, X_LOW), node(2, X_HIGH), attributes='defaultChild="2"')
    assert predictions(document(tree(root, attributes)), 0.0, 8.0, 6.0, None) == expected


@pytest.mark.parametrize(
    ("operator", "expected"),
    [("and", "TFUFFFUFU"), ("or", "TTTTFUTUU"), ("xor", "FTUTFUUUU"), ("surrogate", "TTTFFFTFU")],
)
def test_compound_predicates_have_three_values(operator, expected):
    text = document(stump(compound(operator, X_LOW, Z_LOW), attributes='missingValueStrategy="nullPrediction"'))
    rows = [(x, z) for x in (0.0, 9.0, None) for z in (0.0, 9.0, None)]
    assert predictions(text, *rows) == [{"T": 1, "F": 2, "U": None}[letter] for letter in expected]


@pytest.mark.parametrize("strategy", ["weightedConfidence", "aggregateNodes"])
def test_blending_strategies_where_nothing_is_missing(strategy):
    model = stump(X_LOW, attributes=f'missingValueStrategy="{strategy}"', x='missingValueReplacement="1"')
    assert predictions(document(model), 0.0, 8.0, None) == [1, 2, 1]


def test_arrays_with_quotes():
    array = r'<Array type="string" n="3">a "b c" "say \"d\""</Array>'
    text = document(stump(f'<SimpleSetPredicate field="c" booleanOperator="isNotIn">{array}</SimpleSetPredicate>'))
    assert predictions(text, *[(0.0, 0.0, c) for c in ("a", "b c", 'say "d"', "b", None)]) == [2, 2, 2, 1, 2]


@pytest.mark.parametrize(
    ("use", "expected"),
    [
        ("", [1, 2, None, 2, 2]),
        ('invalidValueTreatment="asIs"', [1, 2, 1, 2, 2]),
        ('invalidValueTreatment="asMissing"', [1, 2, 2, 2, 2]),
        ('invalidValueTreatment="asMissing" missingValueReplacement="3"', [1, 2, 1, 1, 1]),
        ('invalidValueTreatment="asValue" invalidValueReplacement="8"', [1, 2, 2, 2, 2]),
        ('missingValueTreatment="returnInvalid"', [1, 2, None, None, None]),
        ('outliers="asExtremeValues" lowValue="6" highValue="9"', [2, 2, None, 2, 2]),
        ('outliers="asMissingValues" lowValue="0" highValue="7" missingValueReplacement="0"', [1, 1, None, 1, 1]),
    ],
)
def test_invalid_missing_and_outlying_values(use, expected):
    x = """<DataField name="x" optype="continuous" dataType="double">
    <Interval closure="closedOpen" leftMargin="0" rightMargin="10"/>
    <Value value="-99" property="missing"/></DataField>"""
    assert predictions(document(stump(X_LOW, x=use), x=x), 1.0, 8.0, -1.0, -99.0, None) == expected


def test_a_float_field_is_rounded_before_it_is_compared():
    x = '<DataField name="x" optype="continuous" dataType="float"/>'
    assert predictions(document(stump(simple("x", "lessOrEqual", 0.1)), x=x), 0.100000005, 0.100000006) == [1, 2]


def test_ordinal_text_and_integer_codes():
    ranks = "".join(f'<Value value="{rank}"/>' for rank in ("low", "mid", "high"))
    c = f'<DataField name="c" optype="ordinal" dataType="string">{ranks}</DataField>'
    rows = [(0.0, 0.0, rank) for rank in ("low", "mid", "high", "other")]
    assert predictions(document(stump(simple("c", "lessOrEqual", "mid")), c=c), *rows) == [1, 1, 2, None]
    x = '<DataField name="x" optype="categorical" dataType="integer"><Value value="3"/><Value value="7"/></DataField>'
    assert predictions(document(stump(simple("x", "equal", "7.0")), x=x), 7, 3, 4) == [1, 2, None]


def apply(function, *arguments):
    parts = [part if isinstance(part, str) else f'<Constant dataType="double">{part}</Constant>' for part in arguments]
    return f'<Apply function="{function}">{"".join(parts)}</Apply>'


def with_derived(expression, predicate):
    field = f'<DerivedField name="d" optype="continuous" dataType="double">{expression}</DerivedField>'
    return document(stump(predicate, parts=f"<LocalTransformations>{field}</LocalTransformations>"))


POINTS = '<LinearNorm orig="0" norm="0"/><LinearNorm orig="2" norm="1"/><LinearNorm orig="4" norm="9"/>'
BIN = '<DiscretizeBin binValue="7"><Interval closure="openClosed" leftMargin="1" rightMargin="3"/></DiscretizeBin>'
ROW = '<FieldColumnPair field="x" column="a"/><InlineTable><row><a>3</a><b>7</b></row></InlineTable>'
DERIVED = [
    (apply("/", apply("-", X, 1), 4), [-0.75, 0.5, 1.25, None]),
    (apply("-", 1, apply("*", X, -2)), [-3, 7, 13, None]),
    (apply("abs", X), [2, 3, 6, None]),
    (apply("min", X, 4), [-2, 3, 4, 4]),
    (apply("if", apply("isMissing", X), 8, X), [-2, 3, 6, 8]),
    (apply("if", apply("not", apply("greaterThan", X, 0)), 8), [8, None, None, None]),
    (apply("if", apply("and", apply("isNotMissing", X), apply("notEqual", X, 3)), X), [-2, None, 6, None]),
    (apply("or", apply("lessThan", X, 0), apply("greaterThan", X, 4), apply("equal", X, 9)), [1, 0, 1, None]),
    ('<NormDiscrete field="x" value="3" mapMissingTo="5"/>', [0, 1, 0, 5]),
    (f'<NormContinuous field="x">{POINTS}</NormContinuous>', [-1, 5, 17, None]),
    (f'<NormContinuous field="x" outliers="asExtremeValues">{POINTS}</NormContinuous>', [0, 5, 9, None]),
    (f'<Discretize field="x" defaultValue="2" mapMissingTo="4">{BIN}</Discretize>', [2, 7, 2, 4]),
    (f'<MapValues outputColumn="b">{ROW}</MapValues>', [None, 7, None, None]),
]


@pytest.mark.parametrize(("expression", "values"), DERIVED)
def test_derived_fields(expression, values):
    for value in values:
        test = simple("d", "isMissing") if value is None else simple("d", "equal", value)
        expected = [1 if other == value else 2 for other in values]
        assert predictions(with_derived(expression, test), -2.0, 3.0, 6.0, None) == expected


def test_integers_that_doubles_would_confuse_are_refused():
    field = '<DataField name="x" optype="categorical" dataType="integer"/>'
    with pytest.raises(treec.UnsupportedError, match="too long for a double"):
        read(document(stump(simple("x", "equal", 2**53 + 1)), x=field))


def test_targets_limit_rescale_round_and_default():
    target = (
        '<Target max="8" rescaleFactor="1.3" rescaleConstant="1" castInteger="round"><TargetValue defaultValue="7"/>'
    )
    model = tree(node(0, "<True/>", node(2, X_LOW), node(9, X_HIGH)), parts=f"<Targets>{target}</Target></Targets>")
    assert predictions(document(model), 0.0, 8.0, 6.0) == [4, 11, 7]


@pytest.mark.parametrize(
    ("method", "expected"),
    [("sum", 9), ("weightedSum", 15), ("average", 4.5), ("weightedAverage", 5), ("selectFirst", 3)],
)
def test_segments_of_numbers(method, expected):
    assert predictions(document(segmented(method, stump(X_LOW, 3), stump(X_HIGH, no=6))), 0.0) == [expected]


def test_a_sum_takes_the_segments_that_apply():
    shifted = segmented("sum", stump(X_LOW, 3), parts='<Targets><Target rescaleConstant="10"/></Targets>')
    model = segmented("weightedSum", shifted, stump(X_LOW, 4), predicates=[Z_LOW, X_LOW])
    assert predictions(document(model), (0.0, 0.0), (0.0, None), (9.0, 0.0), (9.0, 9.0)) == [21, 8, 12, None]


def test_select_first_follows_the_segments_predicates():
    model = segmented("selectFirst", stump(X_LOW, 3), stump(X_LOW, 4), predicates=[Z_LOW, X_LOW])
    assert predictions(document(model), (0.0, 0.0), (0.0, None), (9.0, 9.0)) == [3, 4, None]


@pytest.mark.parametrize(
    ("method", "label", "shares"), [("majorityVote", "b", (0.5, 0.5)), ("weightedMajorityVote", "a", (2 / 3, 1 / 3))]
)
def test_votes_and_their_ties(method, label, shares):
    voters = [stump(test, "b", "a", function="classification") for test in (X_LOW, X_HIGH)]
    [found] = answers(document(segmented(method, *voters, function="classification"), classes="ba"), 0.0)
    assert (found.prediction, found.probabilities) == (label, pytest.approx(shares))


def chain(method, scores):
    output = '<Output><OutputField name="{}" feature="predictedValue" dataType="double" optype="continuous"/></Output>'
    trees = [stump(X_LOW, score, parts=output.format(label)) for label, score in scores.items() if score]
    term = '<NumericPredictor name="{}" coefficient="2"/>'
    tables = "".join(
        f'<RegressionTable intercept="0" targetCategory="{label}">{term.format(label) * bool(score)}</RegressionTable>'
        for label, score in scores.items()
    )
    last = f'<RegressionModel functionName="classification" normalizationMethod="{method}">{schema()}{tables}'
    model = segmented("modelChain", *trees, f"{last}</RegressionModel>", function="classification")
    return document(model, classes=scores)


def test_model_chains():
    [found] = answers(chain("logit", {"a": 0.5, "b": 0}), 0.0)
    assert (found.prediction, found.probabilities[0]) == ("a", pytest.approx(1 / (1 + exp(-1))))
    [found] = answers(chain("softmax", {"c": 1, "a": 0.5, "b": 0}), 0.0)
    assert found.probabilities == pytest.approx([exp(score) / (exp(1) + 1 + exp(2)) for score in (1, 0, 2)])


RULES = [("a", 0.4, X_LOW), ("b", 0.5, Z_LOW), ("a", 0.3, simple("x", "lessThan", 1))]


def rule_set(criterion, rules=RULES):
    listed = "".join(
        f'<SimpleRule score="{label}" weight="{weight}">{test}</SimpleRule>' for label, weight, test in rules
    )
    body = f'<RuleSet defaultScore="c"><RuleSelectionMethod criterion="{criterion}"/>{listed}</RuleSet>'
    return document(f'<RuleSetModel functionName="classification">{schema()}{body}</RuleSetModel>', classes="abc")


@pytest.mark.parametrize(
    ("criterion", "expected"), [("firstHit", "aabc"), ("weightedMax", "bbbc"), ("weightedSum", "abbc")]
)
def test_rule_sets(criterion, expected):
    assert predictions(rule_set(criterion), (0.0, 0.0), (2.0, 0.0), (None, 0.0), (9.0, 9.0)) == list(expected)


def test_a_rule_that_earlier_ones_imply_leaves_no_dead_branch():
    text = rule_set("weightedSum", RULES[::-1])
    assert predictions(text, (0.0, 0.0), (2.0, 0.0), (2.0, 9.0), (9.0, 9.0)) == list("abac")
    assert treec.check(read(text)).status == "passed"


GAPPY = tree(node(0, "<True/>", node(1, X_LOW)))


@pytest.mark.parametrize(
    ("text", "named"),
    [
        (document("<NeuralNetwork/>"), "line 9: <NeuralNetwork>"),
        (document('<RegressionModel functionName="regression"/>'), "<RegressionModel>"),
        (document(stump(X_LOW, attributes='missingValueStrategy="aggregateNodes"')), "aggregateNodes"),
        (document(tree(node(1, "<True/><Regression/>"))), "<Regression>"),
        (document(stump(X_LOW, attributes='isScorable="false"')), "isScorable"),
        (document(stump(X_LOW, attributes='x-novelty="1"')), "x-novelty"),
        (document(segmented("median", stump(X_LOW))), "median"),
        (document(segmented("average", stump(X_LOW), predicates=[Z_LOW])), "some rows"),
        (document(segmented("sum", GAPPY, attributes='missingPredictionTreatment="skipSegment"')), "skips trees"),
        (with_derived(apply("ln", X), simple("d", "equal", 1)), '"ln"'),
        (with_derived(apply("+", X, '<FieldRef field="z"/>'), simple("d", "equal", 1)), "2 fields"),
        (with_derived('<FieldRef field="d"/>', simple("d", "equal", 1)), "cycle"),
        ('<!DOCTYPE PMML [<!ENTITY a "b">]><PMML version="4.4">&a;</PMML>', "entities"),
    ],
)
def test_refusals_name_the_cause(text, named):
    with pytest.raises(treec.UnsupportedError, match=named):
        read(text)


@pytest.mark.parametrize("encoding", ["UTF-16", "windows-1252", "ISO-8859-1"])
def test_declared_encodings(encoding):
    text = f'<?xml version="1.0" encoding="{encoding}"?>\r\n' + document(stump(simple("c", "equal", "é")))
    assert read_pmml(text.encode(encoding)).features[2].levels == ("é",)
