"""Scoring a Spark DataFrame, beside Spark ML's `transform` of the same tree.

Spark ML fits a tree on the flights table, and treec is given that very tree. Both sides score the same cached frame of
plain columns, on one core, and sum the predictions; Spark ML's side includes the `VectorAssembler` that it needs.
The lean variant has its probability columns turned off. A time is the best of four rounds, and includes planning.
"""

import time
from collections.abc import Iterator
from functools import partial, reduce
from typing import Any

from pyspark.ml.classification import DecisionTreeClassifier
from pyspark.ml.feature import VectorAssembler
from pyspark.sql import DataFrame, functions

from benchmarks import data
from benchmarks.harness import print_table, race
from treec import Model
from treec.emit.targets.sql.spark import score_frame
from treec.engines.sessions import local_spark
from treec.ir import Branch, Condition, Feature, Leaf, Node, Numbers, Subtree, Tree, count_paths

COPIES = 8
DEPTHS = (5, 8)


def flights_frame(spark: Any) -> tuple[Any, list[str]]:
    table = data.flights()
    numbers = table.features.select_dtypes("number").astype(float)
    frame = spark.createDataFrame(numbers.assign(label=(table.label == "late") * 1.0).sample(frac=1, random_state=0))
    return frame.coalesce(1).cache(), list(numbers)


def as_model(fitted: Any, names: list[str]) -> Model:
    def subtree(node: Any) -> Subtree:
        if node.numDescendants() == 0:
            return Leaf(int(node.prediction()))
        test = Condition(names[node.split().featureIndex()], Numbers.at_most(node.split().threshold()))
        return Node((Branch(test, subtree(node.leftChild())),), subtree(node.rightChild()))

    features = tuple(Feature(name, "number") for name in names)
    return Model(features, (Tree(subtree(fitted._java_obj.rootNode())),), (0, 1))


def transform(assembler: Any, tree: Any, frame: Any) -> Any:
    return tree.transform(assembler.transform(frame))


def total(score: Any, frame: Any) -> float:
    return score(frame).agg(functions.sum("prediction")).first()[0]


def measure() -> Iterator[tuple[object, ...]]:
    spark = local_spark()
    frame, names = flights_frame(spark)
    assembler = VectorAssembler(inputCols=names, outputCol="features")
    large = reduce(DataFrame.union, [frame.select(*names)] * COPIES).coalesce(1).cache()
    for depth in DEPTHS:
        fitted = DecisionTreeClassifier(maxDepth=depth, maxBins=64).fit(assembler.transform(frame))
        lean = fitted.copy().setProbabilityCol("").setRawPredictionCol("")
        model = as_model(fitted, names)
        sides = {
            "default": partial(transform, assembler, fitted),
            "lean": partial(transform, assembler, lean),
            "treec": partial(score_frame, model),
        }
        both = sides["treec"](sides["lean"](frame).withColumnRenamed("prediction", "expected"))
        wrong = both.where("NOT prediction <=> expected").count()
        times = race({name: partial(total, score, large) for name, score in sides.items()}, 4, time.perf_counter)
        ratios = [times[name] / times["treec"] for name in ("default", "lean")]
        yield depth, count_paths(model.root), large.count(), times["default"], times["treec"], *ratios, wrong


def main() -> None:
    header = ["Depth", "Leaves", "Rows", "Spark ML, s", "treec, s", "Ratio", "Ratio to lean", "treec's wrong rows"]
    print_table("Scoring a Spark DataFrame", header, measure())


if __name__ == "__main__":
    main()
