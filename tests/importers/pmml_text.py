"""Small PMML documents, written for the tests."""

from treec.importers.pmml import read_pmml
from treec.ir import answer, validate

NUMBER = '<DataField name="{}" optype="continuous" dataType="double"/>'
TEXT = '<DataField name="c" optype="categorical" dataType="string"/>'


def simple(field, operator, value=""):
    return f'<SimplePredicate field="{field}" operator="{operator}" value="{value}"/>'


def compound(operator, *parts):
    return f'<CompoundPredicate booleanOperator="{operator}">{"".join(parts)}</CompoundPredicate>'


def node(score, predicate, *children, attributes=""):
    return f'<Node id="{score}" score="{score}" {attributes}>{predicate}{"".join(children)}</Node>'


def schema(x="", c=""):
    inputs = f'<MiningField name="x" {x}/><MiningField name="z"/><MiningField name="c" {c}/>'
    return f'<MiningSchema>{inputs}<MiningField name="y" usageType="target"/></MiningSchema>'


def tree(root, attributes="", function="regression", parts="", **uses):
    return f'<TreeModel functionName="{function}" {attributes}>{schema(**uses)}{parts}{root}</TreeModel>'


def stump(predicate, yes=1, no=2, **options):
    return tree(node(no, "<True/>", node(yes, predicate), node(no, "<True/>")), **options)


def segmented(method, *models, function="regression", parts="", attributes="", predicates=None):
    segments = "".join(
        f'<Segment weight="{number}">{predicate}{model}</Segment>'
        for number, (model, predicate) in enumerate(zip(models, predicates or ["<True/>"] * 9, strict=False), 1)
    )
    segmentation = f'<Segmentation multipleModelMethod="{method}" {attributes}>{segments}</Segmentation>'
    return f'<MiningModel functionName="{function}">{schema()}{parts}{segmentation}</MiningModel>'


def document(model, x=None, c=TEXT, classes=()):
    target = NUMBER.format("y")
    if classes:
        values = "".join(f'<Value value="{label}"/>' for label in classes)
        target = f'<DataField name="y" optype="categorical" dataType="string">{values}</DataField>'
    fields = f"<DataDictionary>{x or NUMBER.format('x')}{NUMBER.format('z')}{c}{target}</DataDictionary>"
    text = f'<PMML xmlns="http://www.dmg.org/PMML-4_4" version="4.4"><Header/>{fields}{model}</PMML>'
    return text.replace("><", ">\n<")


def read(text):
    return validate(read_pmml(text.encode()))


def answers(text, *rows):
    """Each row is `x`, or `x` and `z`, or `x`, `z` and `c`."""
    model = read(text)
    rows = [(*row, None) if isinstance(row, tuple) else (row, None, None) for row in rows]
    return [answer(model, dict(zip("xzc", row, strict=False))) for row in rows]


def predictions(text, *rows):
    return [found.prediction for found in answers(text, *rows)]
