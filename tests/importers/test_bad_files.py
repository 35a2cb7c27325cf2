"""Whatever a file holds, reading it gives a model or one of treec's own errors."""

import contextlib
import random
import re

import lightgbm as lgb
import pytest
import xgboost as xgb

import treec
from tests.importers import test_pmml
from tests.importers.fitting import table, target
from tests.importers.pmml_text import compound, document, predictions, read, simple, stump, tree
from treec.importers.lightgbm import read_lightgbm
from treec.importers.pmml import read_pmml
from treec.importers.xgboost import read_xgboost
from treec.ir import validate

ODD_TOKENS = [
    "",
    "0",
    "1",
    "-1",
    "2",
    "0.5",
    "1e999",
    "-1e999",
    "NaN",
    "9" * 400,
    "4000000000",
    "x",
    "null",
    "[]",
    "true",
]
FRAME = table(["age", "home", "zone"], categories=["home", "zone"])


@pytest.fixture(scope="module")
def xgboost_text():
    fitted = xgb.XGBClassifier(n_estimators=2, max_depth=2, n_jobs=1, enable_categorical=True)
    return fitted.fit(FRAME, target("binary")).get_booster().save_raw("json").decode()


@pytest.fixture(scope="module")
def lightgbm_text():
    fitted = lgb.LGBMClassifier(n_estimators=2, num_leaves=4, n_jobs=1, verbose=-1, min_data_per_group=5)
    text = fitted.fit(FRAME, target("binary")).booster_.model_to_string()
    return re.sub(r"^\[.*\n", "", text, flags=re.MULTILINE)


def mutants(text, count):
    rng = random.Random(0)
    tokens, lines = re.split(r"([\w.+-]+)", text), text.splitlines(keepends=True)
    for _ in range(count):
        parts = list(lines if len(lines) > 1 and rng.random() < 0.3 else tokens)
        for _ in range(rng.randint(1, 2)):
            at = rng.randrange(1, len(parts), 2) if len(parts) == len(tokens) else rng.randrange(len(parts))
            parts[at] = rng.choice([rng.choice(ODD_TOKENS), rng.choice(parts[1::2])])
        yield "".join(parts)


def fuzz(reader, text, count):
    models = 0
    for mutant in mutants(text, count):
        with contextlib.suppress(treec.TreecError):
            validate(reader(mutant))
            models += 1
    assert 0 < models < count


def test_fuzzed_xgboost(xgboost_text):
    fuzz(read_xgboost, xgboost_text, 3000)


def test_fuzzed_lightgbm(lightgbm_text):
    fuzz(read_lightgbm, lightgbm_text, 3000)


def test_fuzzed_pmml():
    texts = [test_pmml.with_derived(expression, simple("d", "lessThan", 1)) for expression, _ in test_pmml.DERIVED]
    for text in (*texts, test_pmml.rule_set("weightedSum"), test_pmml.chain("softmax", {"a": 1, "b": 2})):
        fuzz(lambda mutant: read_pmml(mutant.encode()), text, 400)


def test_a_file_cut_short_is_refused(xgboost_text, lightgbm_text):
    trees_only = lightgbm_text[: lightgbm_text.index("end of trees")]
    for reader, text in (
        (read_xgboost, xgboost_text),
        (read_lightgbm, trees_only),
        (read, test_pmml.rule_set("firstHit")),
    ):
        for length in range(0, len(text) - 1, 7):
            with pytest.raises(treec.ModelError):
                reader(text[:length])
    for tail in ("end of parameters", "]]"):
        with pytest.raises(treec.ModelError):
            read_lightgbm(lightgbm_text[: lightgbm_text.rindex(tail)])


def test_cycles_are_refused(xgboost_text, lightgbm_text):
    with pytest.raises(treec.ModelError, match=r"tree 0: .*cycle"):
        read_xgboost(xgboost_text.replace('"left_children":[1', '"left_children":[0'))
    with pytest.raises(treec.ModelError, match=r"tree 0: .*cycle"):
        read_lightgbm(re.sub(r"left_child=-?\d", "left_child=0", lightgbm_text))


def test_huge_counts_are_refused(xgboost_text):
    nameless = re.sub(r'"feature_names":\[.*?\]', '"feature_names":[]', xgboost_text)
    with pytest.raises(treec.UnsupportedError, match="limit"):
        read_xgboost(nameless.replace('"num_feature":"3"', '"num_feature":"4000000000"'))


def test_deep_nesting_is_refused():
    with pytest.raises(treec.ModelError, match="nests too deeply"):
        read_xgboost('{"learner":' + "[" * 100_000)
    with pytest.raises(treec.UnsupportedError, match="60 deep"):
        read("<PMML>" + "<Apply>" * 100_000)
    predicate = simple("x", "lessThan", 1)
    for _ in range(40):
        predicate = compound("xor", predicate, simple("z", "lessThan", 1))
    with pytest.raises(treec.UnsupportedError, match="as large as this"):
        read(document(stump(predicate)))


def test_a_deep_pmml_tree_is_read():
    opening = "".join(f'<Node score="{depth}">{simple("x", "greaterOrEqual", depth)}' for depth in range(3000))
    text = document(tree(opening + "</Node>" * 3000, 'noTrueChildStrategy="returnLastPrediction"'))
    assert predictions(text, 2500.5, -1.0) == [2500, None]
