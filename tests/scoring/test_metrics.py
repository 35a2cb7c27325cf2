import json

import numpy as np
import pytest
from click.testing import CliRunner

import treec
from tests.support import EXAMPLES, need_module
from treec.cli.main import treec as command
from treec.scoring import measures

QUARANTINE = EXAMPLES / "quarantine.tree"
KNOWN = """temperature,contact,outcome
38,no,quarantine
39,no,go home
36,no,go home
36,no,go home
,no,go home
36,no,
"""


def run(*arguments, data=KNOWN):
    return CliRunner().invoke(command, ["evaluate", str(QUARANTINE), "-", *arguments], input=data)


@pytest.mark.parametrize("classes", [2, 4])
def test_the_measures_are_scikit_learns(classes):
    reference = need_module("sklearn.metrics")
    rng = np.random.default_rng(classes)
    actual, predicted = rng.integers(classes, size=(2, 300))
    probabilities = rng.dirichlet(np.ones(classes), 9)[rng.integers(9, size=300)]
    matrix = measures.confusion(actual, predicted, classes)
    assert matrix.tolist() == reference.confusion_matrix(actual, predicted).tolist()
    assert measures.precision(matrix) == pytest.approx(reference.precision_score(actual, predicted, average=None))
    assert measures.recall(matrix) == pytest.approx(reference.recall_score(actual, predicted, average=None))
    area = reference.roc_auc_score(actual, probabilities[:, 1] if classes == 2 else probabilities, multi_class="ovr")
    assert measures.auc(actual, probabilities) == pytest.approx(area)
    assert measures.accuracy(actual, predicted) == pytest.approx(reference.accuracy_score(actual, predicted))
    theirs = (reference.root_mean_squared_error, reference.mean_absolute_error, reference.r2_score)
    expected = dict(zip(("rmse", "mae", "r2"), (score(actual, predicted) for score in theirs), strict=True))
    assert measures.scores_of(actual, predicted) == pytest.approx(expected)


@pytest.mark.parametrize("has_classes", [False, True])
def test_a_weight_stands_for_so_many_rows(has_classes):
    rng = np.random.default_rng(0)
    actual, predicted, weights = rng.integers(3, size=(3, 40))
    columns = [actual, predicted, rng.dirichlet(np.ones(3), 40)][: 2 + has_classes]
    repeated = [column.repeat(weights, axis=0) for column in columns]
    assert measures.scores_of(*columns, weights=weights) == pytest.approx(measures.scores_of(*repeated))


def test_rows_with_no_target_or_no_answer_are_counted():
    assert json.loads(run("--target", "outcome", "--json").stdout) == {
        **{"target": "outcome", "rows": 6, "scored": 4, "no_target": 1, "no_answer": 1},
        **{"classes": ["go home", "quarantine"], "confusion": [[2, 1], [0, 1]], "accuracy": 0.75},
        **{"precision": [1, 0.5], "recall": [2 / 3, 1], "auc": 5 / 6},
    }
    assert run("--target", "Outcome").stdout.splitlines()[-4:] == [
        "actual \\ predicted  go home  quarantine  recall",
        "go home                   2           1  0.6667",
        "quarantine                0           1  1.0000",
        "precision            1.0000      0.5000",
    ]


def test_a_label_that_the_model_lacks_is_an_error_of_the_model(caplog):
    scores = json.loads(run("--target", "outcome", "--json", data=KNOWN + "36,no,observe\n").stdout)
    assert (scores["accuracy"], scores["classes"][-1], scores["precision"][-1]) == (0.6, "observe", None)
    assert "'observe', which the model never predicts" in caplog.text


@pytest.mark.parametrize(
    ("arguments", "data", "message"),
    [
        ((), KNOWN, "--target"),
        (("--target", "outcom"), KNOWN, "did you mean 'outcome'"),
        (("--target", "contact"), KNOWN, "one of the model's inputs"),
        (("--target", "y"), "temperature,contact,y\n38,no,1\n", "its classes are 'go home', 'quarantine'"),
        (("--target", "y"), "temperature,contact,y\n38,no,\n", "nothing to score"),
        (("--target", "outcome"), KNOWN + "36,no,Go home\n", "line 8"),
    ],
)
def test_bad_input(arguments, data, message):
    result = run(*arguments, data=data)
    assert result.exit_code == 2 and message in result.stderr


def test_numbers_and_numbered_classes():
    tree = "tree t\ninput x: number\n{}if x > 0:\n    return 4\nelse:\n    return 2\n"
    data = {"x": [1, 1, -1, -1], "y": [4, 2, 2.0, None]}
    scores = treec.evaluate(treec.parse(tree.format("")), data, "y")
    assert (scores.rmse, scores.mae, scores.r2) == pytest.approx(((4 / 3) ** 0.5, 2 / 3, -0.5))
    assert treec.evaluate(treec.parse(tree.format("classes {2, 4}\n")), data, "y").confusion == [[1, 1], [0, 1]]
