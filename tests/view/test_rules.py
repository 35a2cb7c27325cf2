"""Followed literally, the printed rules are the model. Each format is read back here from its text alone."""

import csv
import io
import json
import random
import re
import subprocess
import sys

import openpyxl
import pytest
from markdown_it import MarkdownIt

import treec
from tests.random_models import random_model, random_rows
from tests.support import EXAMPLES, need_reference, run_treec
from tests.view.models import HOSTILE, TRIAGE, counted_tree, full_tree, long_chain, with_precondition
from treec.dsl.reader import read_guard
from treec.ir import Ensemble, Feature, Leaf, Stats, Tree, answer, find_leaf, format_value, truth
from treec.ir.phrases import phrase_name, phrase_value
from treec.tables.api import read_rows
from treec.view.api import rules

QUOTED = r'"(?:[^"\\]|\\.)*"'


def read_text(text):
    found = re.findall(r"^  (?:else )?if (.*(?:\n  or .*)*)\n  then (.*)", text, re.MULTILINE)
    return [(condition.replace("\n ", ""), given) for condition, given in found]


def read_markdown(text):
    found, cells = [], []
    for token in MarkdownIt("commonmark").enable("table").parse(text):
        if token.type == "tr_open":
            cells = []
        elif token.type == "inline":
            cells.append("".join(child.content for child in token.children))
        elif token.type == "tr_close" and cells[0] != "Rule":
            found.append((cells[1], cells[2]))
    return found


def read_json(text):
    return [(rule["condition"], phrase_value(rule["prediction"])) for rule in json.loads(text)["rules"]]


def read_table(header, *rows):
    last = header.index("prediction")

    def test(name, cell):
        spelled = {"is missing": "is missing", "is not missing": "is not missing", "is not": "!=", "is": "=="}
        starts = rf"{QUOTED}|is not missing|is missing|is not|\bis\b|not in|\bin\b|[<>]=?"
        return re.sub(starts, lambda m: m[0] if m[0][0] == '"' else f"{name} {spelled.get(m[0], m[0])}", cell)

    def condition(row):
        tests = [f"({test(name, cell)})" for name, cell in zip(header[1:last], row[1:], strict=False) if cell != "any"]
        return " and ".join(tests) or "true"

    def given(cell):
        return phrase_value(cell) if cell[0].isalpha() and cell not in ("true", "false", "nothing") else cell

    return [(condition(row), given(row[last])) for row in rows]


def sheet_of(content):
    return openpyxl.load_workbook(io.BytesIO(content))["Rules"]


READERS = {
    "text": read_text,
    "markdown": read_markdown,
    "json": read_json,
    "csv": lambda text: read_table(*csv.reader(io.StringIO(text.removeprefix("\ufeff")))),
    "xlsx": lambda content: read_table(*sheet_of(content).values),
}


def follow(model, printed, rows):
    """The answers of all the rules that fit each row, by a reader who knows only the inputs' kinds."""
    features = [Feature(feature.name, feature.kind) for feature in model.features]
    guards = [(read_guard(condition, features), given) for condition, given in printed]
    return [[given for guard, given in guards if truth(guard, row)] for row in rows]


def assert_rules_are_the_model(model, rows, format, **options):
    fitting = follow(model, READERS[format](rules(model, format=format, **options)), rows)
    wanted = [phrase_value(label) for label in options.get("outcome", [])]
    for row, fits in zip(rows, fitting, strict=True):
        given, expected = (fits or ["nothing"])[0], phrase_value(answer(model, row).prediction)
        assert given == expected or (wanted and given not in wanted and expected not in wanted), (row, options)
    if format == "json" and not json.loads(rules(model, format=format, **options))["order_matters"]:
        assert all(len(fits) <= 1 for fits in fitting)


@pytest.mark.parametrize("format", READERS)
def test_printed_rules_are_the_model(format):
    for seed in range(25 if format == "xlsx" else 70):
        model, rng = random_model(seed, awkward=seed % 2 == 0), random.Random(seed)
        rows = random_rows(model, seed, 40)
        assert_rules_are_the_model(model, rows, format)
        outcome = rng.choice([[], [*model.classes[:1]]])
        sort = rng.choice([None, "outcome", "confidence"])
        assert_rules_are_the_model(model, rows, format, merge=rng.random() < 0.7, sort=sort, outcome=outcome)


@pytest.mark.parametrize("format", ["text", "csv"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"sort": "outcome"},
        {"merge": True},
        {"outcome": ["r"]},
        {"merge": True, "sort": "outcome", "outcome": ["q"]},
    ],
    ids=str,
)
def test_rules_whose_order_matters_are_the_model(format, options):
    model, rng = long_chain(100), random.Random(0)
    rows = [{name: rng.choice([None, *map(float, range(30))]) for name in "abc"} for _ in range(300)]
    assert "Order matters" in rules(model, **options)
    assert_rules_are_the_model(model, rows, format, **options)


@pytest.mark.parametrize("name", ["pmml_rpart_audit_surrogates", "pmml_knime_audit_tree", "pmml_dmg_ruleset_compound"])
def test_an_imported_models_rules_are_the_model(name):
    folder = need_reference(f"models/{name}")
    model = treec.load(folder / "model.pmml")
    rows = read_rows(folder / "input.csv", model.inputs)
    assert_rules_are_the_model(model, rows, "text")
    assert_rules_are_the_model(model, rows, "markdown", merge=True, sort="support")


def test_a_long_chain_is_listed_in_linear_space():
    assert len(rules(long_chain(400))) < 400 * 400
    assert len(rules(long_chain(400), format="csv")) < 400 * 400


def test_each_tree_of_an_ensemble_is_its_printed_rules():
    for seed in range(30):
        model = random_model(seed, ensemble=True)
        rows, sections = random_rows(model, seed, 20), rules(model, merge=seed % 2 == 0).split("\n# Tree ")[1:]
        for tree, section in zip(model.trees, sections, strict=True):
            for row, fits in zip(rows, follow(model, read_text(section), rows), strict=True):
                leaf = find_leaf(tree.root, row)
                label, _, scores = (fits or ["nothing"])[0].partition(" with ")
                assert label == phrase_value(leaf.value)
                assert re.findall(r": ([^,}]+)", scores) == [format_value(score) for score in leaf.scores or ()]
        assert read_text(rules(model, tree=len(model.trees))) == read_text(rules(model).split("\n# Tree ")[-1])


def test_text_gives_support_confidence_and_where_missing_values_go():
    assert rules(counted_tree(), sort="confidence").split("\n\n")[1:] == [
        'Rule 3: support 30 rows (30%), confidence 100%\n  if x > 2.5 and (y > 7 or y is missing)\n  then "yes"',
        'Rule 1: support 60 rows (60%), confidence 90%\n  if x <= 2.5 or x is missing\n  then "no"',
        'Rule 2: support 10 rows (10%), confidence 60%\n  if x > 2.5 and y <= 7\n  then "no"\n',
    ]


def test_merging_shortens_and_pools():
    (rule,) = json.loads(rules(counted_tree(), format="json", merge=True, outcome="no"))["rules"]
    assert (rule["rules"], rule["condition"]) == ([1, 2], "x <= 2.5 or x is missing or y <= 7")
    assert (rule["support"], rule["confidence"]) == (70, 60 / 70)


def test_data_is_counted_as_the_interpreter_routes_it():
    for seed in range(25):
        model = random_model(seed)
        rows, rng = random_rows(model, seed), random.Random(seed)
        truths = [rng.choice(model.classes or [1.5]) for _ in rows]
        data = [{**row, "truth": label} for row, label in zip(rows, truths, strict=True)]
        listed = json.loads(rules(model, format="json", data=data, target="truth"))["rules"]
        fitting = follow(model, [(rule["condition"], at) for at, rule in enumerate(listed)], rows)
        for at, rule in enumerate(listed):
            own = [label for label, fits in zip(truths, fitting, strict=True) if fits[:1] == [at]]
            if rule["rules"]:
                assert (rule["support"], rule["share"]) == (len(own), len(own) / len(rows))
            if rule["rules"] and own and rule["prediction"] in model.classes:
                assert rule["confidence"] == own.count(rule["prediction"]) / len(own)


def test_data_needs_no_target(tmp_path):
    counted_tree().save(tmp_path / "model.json")
    done = run_treec("rules", tmp_path / "model.json", "--data", "-", "--json", stdin="x,y\n1,1\n3,9\n?,9\n")
    assert [rule["support"] for rule in json.loads(done.stdout)["rules"]] == [2, 0, 1]
    assert "no column 'label'" in done.stderr


def test_a_boosted_leaf_that_equals_a_class_has_no_confidence():
    model = treec.Model((), (Tree(Leaf(1.0, stats=Stats(4, (1, 3)))),), (0, 1), Ensemble((0.0,), link="sigmoid"))
    assert "Rule 1: support weight 4\n" in rules(model)


def test_rows_of_no_known_class_count_for_support_alone(caplog):
    data = {"x": [1, 1, 1, 1], "y": [1, 1, 1, 1], "label": ["no", "yes", "maybe", None]}
    assert "Rule 1: support 4 rows (100%), confidence 50%" in rules(counted_tree(), data=data)
    assert "leaves out 2 rows" in caplog.text


def test_cells_stay_text_in_a_spreadsheet():
    model = treec.parse(HOSTILE)
    text = rules(model, format="csv")
    assert text.startswith("\ufeff")
    cells = [cell for row in csv.reader(io.StringIO(text[1:])) for cell in row]
    assert phrase_name("=1+1 <b>$x^$") in cells
    assert not [cell for cell in cells if cell.startswith(("=", "+", "-", "@"))]
    sheet = sheet_of(rules(model, format="xlsx"))
    assert {cell.data_type for row in sheet for cell in row[1:4]} == {"s"}
    assert [row[3] for row in sheet.values] == ["prediction", "隔离", phrase_value(model.classes[0]), '"=HYPERLINK(1)"']
    assert "_x005F_x0041_" in sheet["C3"].value


def test_labels_that_a_spreadsheet_would_retype_are_quoted():
    model = treec.parse('input x: number\nif x < 1: return "007"\nelif x < 2: return "MAR1"\nelse: return "TRUE"\n')
    assert [row[2] for row in csv.reader(io.StringIO(rules(model, format="csv")))][1:] == ['"007"', '"MAR1"', '"TRUE"']


def test_a_workbook_holds_no_date(monkeypatch):
    first = rules(counted_tree(), format="xlsx")
    monkeypatch.setattr("time.time", lambda: 1e9)
    assert rules(counted_tree(), format="xlsx") == first


def test_the_ending_chooses_the_format(tmp_path):
    for ending, start in {"md": b"**", "json": b"{", "csv": b"rule,", "XLSX": b"PK", "txt": b"# "}.items():
        rules(counted_tree(), tmp_path / f"rules.{ending}")
        assert (tmp_path / f"rules.{ending}").read_bytes().startswith(start)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"outcome": "obsrve"}, "did you mean 'observe'"),
        ({"sort": "suport"}, "did you mean 'support'"),
        ({"format": "xls"}, "did you mean 'xlsx'"),
        ({"output": "rules.pdf"}, "the ending .pdf names no format"),
        ({"tree": 2}, "there is no tree 2"),
        ({"target": "x"}, "without data"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(treec.OptionError, match=message):
        rules(treec.parse(TRIAGE), **options)


def test_an_astronomical_list_is_refused():
    with pytest.raises(treec.UnsupportedError, match="the limit"):
        rules(full_tree(60, shared=True))


@pytest.mark.parametrize("command", ["rules", "show"])
def test_text_needs_no_heavy_library(command):
    arguments = [sys.executable, "-X", "importtime", "-m", "treec", command, EXAMPLES / "quarantine.tree"]
    done = subprocess.run(arguments, capture_output=True, encoding="utf-8", check=True)
    assert '"go home"' in done.stdout
    assert not re.search(r"numpy|pandas|numba|pyarrow|matplotlib", done.stderr)


@pytest.mark.parametrize("format", READERS)
@pytest.mark.parametrize("otherwise", [None, Leaf(None)])
def test_a_precondition_is_stated_once(format, otherwise):
    model = with_precondition(counted_tree(), otherwise)
    rows = [{"x": x, "y": y} for x in (-1.0, 1.0, 3.0, None) for y in (1.0, 8.0, 200.0, None)]
    for options in ({}, {"merge": True, "sort": "outcome"}, {"outcome": ["yes"]}):
        assert_rules_are_the_model(model, rows, format, **options)
    assert sum("99" in condition for condition, _ in READERS[format](rules(model, format=format))) == 1
