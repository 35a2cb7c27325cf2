"""Scoring a Spark DataFrame, beside Spark ML's `transform` of the same tree.

Spark ML fits a tree on the flights table, and treec is given that very tree. Both sides score the same cached frame of
plain columns, on one core, and sum the predictions; Spark ML's side includes the `VectorAssembler` that it needs.
The lean variant has its probability columns turned off. A time is the best of four rounds, and includes planning.
"""

import time
from collections.abc import Iterator
from functools import partial, reduce
from tempfile import TemporaryDirectory
from typing import Any

from pyspark.ml.classification import DecisionTreeClassifier
from pyspark.ml.feature import VectorAssembler
from pyspark.sql import DataFrame, functions

from benchmarks import data
from benchmarks.harness import print_table, race
from treec import Model
from treec.engines.sessions import local_spark
from treec.engines.spark_frames import score_frame
from treec.ir import Branch, Condition, Feature, Leaf, Node, Numbers, Subtree, Tree, count_paths

COPIES = 8
DEPTHS = (5, 8)


def flights_frame(spark: Any, folder: str) -> tuple[Any, list[str]]:
    """Read from a file, since a frame made from local rows sends them all along with every task."""
    table = data.flights()
    numbers = table.features.select_dtypes("number").astype(float)
    rows = numbers.assign(label=(table.label == "late") * 1.0).sample(frac=1, random_state=0)
    rows.to_parquet(path := f"{folder}/flights.parquet", index=False)
    return spark.read.parquet(path).coalesce(1).cache(), list(numbers)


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


def measure(folder: str) -> Iterator[tuple[object, ...]]:
    spark = local_spark()
    frame, names = flights_frame(spark, folder)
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
    with TemporaryDirectory() as folder:
        print_table("Scoring a Spark DataFrame", header, measure(folder))


if __name__ == "__main__":
    main()
