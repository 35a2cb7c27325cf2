import numpy as np
import pandas as pd
import pytest
from sklearn import ensemble as e
from sklearn import feature_selection as f
from sklearn import preprocessing as p
from sklearn import tree as t
from sklearn.compose import ColumnTransformer, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import treec
from tests.importers.fitting import NUMBERS, TEXTS, assert_agrees, table, target
from treec.ir import answer

FEW = {"n_estimators": 4, "max_depth": 3, "random_state": 0}
ALL = [*NUMBERS, *TEXTS, "zone"]


def small_tree():
    return t.DecisionTreeClassifier(max_depth=5, random_state=0)


@pytest.mark.parametrize("missing", [False, True])
@pytest.mark.parametrize(
    ("estimator", "task"),
    [
        (small_tree(), "words"),
        (t.DecisionTreeClassifier(max_depth=4, class_weight="balanced"), "binary"),
        (t.DecisionTreeRegressor(max_depth=4), "number"),
        (t.ExtraTreeRegressor(max_depth=4, random_state=0), "number"),
        (e.RandomForestClassifier(**FEW), "words"),
        (e.RandomForestRegressor(**FEW), "number"),
        (e.ExtraTreesClassifier(**FEW), "binary"),
        (e.ExtraTreesRegressor(**FEW), "number"),
        (e.HistGradientBoostingClassifier(max_iter=3), "binary"),
        (e.HistGradientBoostingClassifier(max_iter=2), "words"),
        (e.HistGradientBoostingRegressor(max_iter=3, loss="poisson"), "positive"),
        (e.HistGradientBoostingRegressor(max_iter=3, loss="quantile", quantile=0.8), "number"),
    ],
)
def test_estimators(estimator, task, missing):
    assert_agrees(estimator.fit(table(missing=missing), target(task, missing)))


@pytest.mark.parametrize(
    ("estimator", "task"),
    [
        (e.GradientBoostingClassifier(**FEW), "binary"),
        (e.GradientBoostingClassifier(**FEW, loss="exponential"), "binary"),
        (e.GradientBoostingClassifier(**FEW), "words"),
        (e.GradientBoostingRegressor(**FEW, loss="huber"), "number"),
        (e.GradientBoostingRegressor(**FEW, init="zero"), "number"),
    ],
)
def test_gradient_boosting(estimator, task):
    assert_agrees(estimator.fit(table(missing=False), target(task, False)))


@pytest.mark.parametrize("categorical", ["from_dtype", ["home", "zone"]])
def test_histogram_boosting_with_categories(categorical):
    columns = table(["age", "home", "debt", "zone"], categories=["home", "zone"] * (categorical == "from_dtype"))
    fitted = e.HistGradientBoostingRegressor(max_iter=4, categorical_features=categorical)
    model = assert_agrees(fitted.fit(columns, target("number")))
    assert [feature.kind for feature in model.features] == ["number", "category", "number", "code"]


@pytest.mark.parametrize(
    "steps",
    [
        [],
        ["passthrough"],
        [p.StandardScaler()],
        [f.VarianceThreshold(2), p.StandardScaler()],
        [SimpleImputer(), f.SelectKBest(k=2)],
        [f.SelectFromModel(small_tree(), max_features=2, threshold=0)],
        [f.RFECV(small_tree(), cv=2)],
        [p.StandardScaler(with_mean=False), p.MinMaxScaler((-3, 7), clip=True)],
        [SimpleImputer(add_indicator=True), p.RobustScaler()],
        [p.MaxAbsScaler(), SimpleImputer(strategy="median")],
        [SimpleImputer(strategy="constant", fill_value=-1), SimpleImputer(missing_values=0, add_indicator=True)],
    ],
)
def test_numeric_preprocessing(steps):
    assert_agrees(make_pipeline(*steps, small_tree()).fit(table(), target("words")))


@pytest.mark.parametrize(
    "encoder",
    [
        p.OneHotEncoder(),
        p.OneHotEncoder(handle_unknown="ignore", drop="first"),
        p.OneHotEncoder(handle_unknown="infrequent_if_exist", min_frequency=30, drop="if_binary"),
        p.OrdinalEncoder(),
        p.OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1, encoded_missing_value=9),
        p.OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=np.nan, max_categories=3),
        make_pipeline(SimpleImputer(strategy="most_frequent"), p.OneHotEncoder(), p.StandardScaler(with_mean=False)),
        make_pipeline(p.OrdinalEncoder(), SimpleImputer(), p.MinMaxScaler()),
    ],
)
def test_encoders(encoder):
    columns = make_column_transformer((encoder, [*TEXTS, "zone"]), (p.StandardScaler(), ["debt"]), ("drop", ["age"]))
    columns.set_params(remainder="passthrough")
    assert_agrees(make_pipeline(columns, small_tree()).fit(table(ALL), target("words")))


def test_a_column_that_is_both_encoded_and_scaled_with_weights():
    parts = [("hot", p.OneHotEncoder(handle_unknown="ignore"), [1]), ("scaled", p.StandardScaler(), slice(0, 2))]
    columns = ColumnTransformer(parts, transformer_weights={"scaled": -0.3})
    assert_agrees(make_pipeline(columns, small_tree()).fit(table(["debt", "zone"]).to_numpy(), target("words")))


def test_missing_text_written_as_none():
    frame = table(TEXTS).astype(object).replace({np.nan: None})
    assert_agrees(make_pipeline(p.OneHotEncoder(), small_tree()).fit(frame, target("words")))
    with pytest.raises(treec.UnsupportedError, match="None and NaN"):
        steps = SimpleImputer(strategy="constant"), p.OneHotEncoder(), small_tree()
        treec.convert(make_pipeline(*steps).fit(frame, target("words")))


def test_rules_speak_of_raw_columns():
    frame = table(["records"])
    fitted = make_pipeline(p.OneHotEncoder(handle_unknown="ignore", drop=["yes"]), small_tree())
    rules = "\n".join(map(str, treec.convert(fitted.fit(frame, frame.records)).rules()))
    assert 'records == "no"' in rules
    assert "0.5" not in rules


def test_booleans_and_names():
    frame = table(["age"]).assign(**{"has records": table(TEXTS).records == "yes"})
    fitted = small_tree().fit(frame.to_numpy(float), target("binary").astype(bool))
    assert [feature.name for feature in treec.convert(fitted).features] == ["x0", "x1"]
    assert [feature.name for feature in treec.convert(fitted, ["a", "b"]).features] == ["a", "b"]
    model = assert_agrees(fitted, data=frame)
    assert (model.features[1].name, model.features[1].kind, model.classes) == ("has records", "boolean", (False, True))
    assert_agrees(make_pipeline(p.OneHotEncoder(handle_unknown="ignore"), small_tree()).fit(frame, target("binary")))
    with pytest.raises(treec.OptionError, match="takes 2 features, but 1"):
        treec.convert(fitted, ["a"])


def test_a_search_gives_its_best_estimator():
    search = GridSearchCV(
        make_pipeline(p.StandardScaler(), small_tree()), {"decisiontreeclassifier__max_depth": [1, 2]}
    )
    assert_agrees(search.fit(table(), target("binary")))


def test_exact_ties_in_a_small_forest():
    rows, labels = np.arange(8.0).reshape(-1, 1), [0, 1, 0, 1, 1, 0, 1, 0]
    fitted = e.RandomForestClassifier(4, random_state=1).fit(rows, labels)
    assert 0.5 in fitted.predict_proba(rows)
    model = treec.convert(fitted)
    assert [answer(model, {"x0": x}).prediction for x in rows[:, 0]] == fitted.predict(rows).tolist()


def test_a_value_on_the_cut_goes_left():
    model = treec.convert(small_tree().fit(np.arange(10.0).reshape(-1, 1), np.arange(10) >= 5))
    assert [answer(model, {"x0": x}).prediction for x in (4.5, 4.5000001, 4.500001)] == [False, False, True]


def test_a_chain_deeper_than_python_recurses():
    rows = np.arange(1200.0).reshape(-1, 1)
    fitted = t.DecisionTreeClassifier().fit(rows, np.arange(1200) % 2)
    assert fitted.get_depth() > 1000
    model = treec.convert(fitted)
    assert [answer(model, {"x0": x}).prediction for x in (0.0, 601.0, 1199.0)] == [0, 1, 1]


class Shifted(t.DecisionTreeRegressor):
    def predict(self, rows):
        return super().predict(rows) + 1


@pytest.mark.parametrize(
    ("estimator", "named"),
    [
        (make_pipeline(PCA(), t.DecisionTreeRegressor()), "step 'pca'.*PCA"),
        (make_pipeline(p.FunctionTransformer(np.tanh), t.DecisionTreeRegressor()), r"FunctionTransformer\(tanh\)"),
        (e.GradientBoostingRegressor(**FEW, init=LinearRegression()), "init=LinearRegression"),
        (e.AdaBoostRegressor(n_estimators=2), "AdaBoostRegressor"),
        (Shifted(), "Shifted"),
    ],
)
def test_refusals_name_the_cause(estimator, named):
    with pytest.raises(treec.UnsupportedError, match=named):
        treec.convert(estimator.fit(table(missing=False), target("number")))


def test_several_targets_and_unfitted_estimators_are_refused():
    with pytest.raises(treec.UnsupportedError, match="several targets"):
        treec.convert(small_tree().fit(table(), pd.concat([target("binary"), target("three")], axis=1)))
    with pytest.raises(treec.UnsupportedError, match="not fitted"):
        treec.convert(make_pipeline(p.StandardScaler(), small_tree()))


def test_what_a_strict_encoder_refuses_is_declared_and_survives_the_tree_language():
    fitted = make_pipeline(p.OneHotEncoder(), small_tree()).fit(table(TEXTS), target("binary"))
    model = treec.convert(fitted)
    assert [(feature.closed, feature.required) for feature in model.features] == [(True, False), (True, True)]
    assert_agrees(fitted, treec.parse(treec.compile(model, "tree", proba=True)))
