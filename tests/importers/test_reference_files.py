"""Other producers' files give the answers that their own scorers gave."""

import csv

import pytest

import treec
from tests.support import need_reference
from treec.ir import answer, format_value

FOLDERS = """pmml_knime_audit_tree pmml_rpart_audit_surrogates pmml_dmg_ruleset_compound pmml_sklearn_gbt_housing
pmml_r2pmml_forest_pima xgb_1_6_mortgage xgb_3_2_categorical xgb_1_6_softmax lgb_v2_multiclass lgb_categorical"""


def read_csv(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("name", FOLDERS.split())
def test_gives_the_expected_answers(name):
    folder = need_reference(f"models/{name}")
    model = treec.load(next(folder.glob("model.*")))
    tolerance = 1e-6 if name.startswith("xgb") else 1e-9
    for cells, expected in zip(read_csv(folder / "input.csv"), read_csv(folder / "expected.csv"), strict=True):
        ours = answer(model, {feature.name: feature.read(cells[feature.name]) for feature in model.inputs})
        prediction = expected.pop("prediction")
        if model.classes or not prediction:
            assert format_value(ours.prediction) == prediction
        else:
            assert ours.prediction == pytest.approx(float(prediction), rel=tolerance, abs=tolerance)
        if prediction and expected:
            theirs = [float(expected[f"p_{format_value(label)}"]) for label in model.classes]
            assert ours.probabilities == pytest.approx(theirs, abs=tolerance)
