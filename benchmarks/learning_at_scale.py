"""Learning where the rows are: from a Parquet folder through DuckDB, and on Spark beside Spark ML. Wall-clock times.

The rows are the flights, repeated. The memory is the peak resident size of the whole `treec learn` process. On Spark,
both learners start from the same cached DataFrame and grow to depth 5, after a run to warm the JVM. Spark ML's time
includes indexing the categories; it cuts numbers into 128 bins at most, where treec tries every value.
An argument sets the number of Parquet rows.
"""

import logging
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa
import pyarrow.parquet as pq

import treec
from benchmarks import data
from benchmarks.harness import print_table, race

SPARK_ROWS = 2_000_000


def write_folder(folder, rows):
    flights = data.flights()
    table = pa.table(flights.features.assign(y=flights.label))
    folder.mkdir()
    for part, first in enumerate(range(0, rows, len(table))):
        pq.write_table(table[: rows - first], folder / f"{part:04}.parquet")
    return folder


def through_duckdb(folder, rows, *options):
    command = [sys.executable, "-m", "treec", "learn", folder, "--target", "y", *options, "-o", folder / "model.json"]
    start = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(command, stderr=subprocess.DEVNULL).pid, 0)
    assert status == 0
    return [rows, " ".join(options) or "the default", time.perf_counter() - start, usage.ru_maxrss / 1e6]


def on_spark(folder):
    from pyspark.ml import Pipeline
    from pyspark.ml.classification import DecisionTreeClassifier
    from pyspark.ml.feature import StringIndexer, VectorAssembler
    from pyspark.sql import SparkSession

    settings = {"spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false", "spark.driver.memory": "4g"}
    settings |= {"spark.driver.bindAddress": "127.0.0.1", "spark.driver.host": "127.0.0.1"}
    spark = SparkSession.builder.master("local[*]").config(map=settings).getOrCreate()
    spark.sparkContext.setLogLevel("ERROR")
    frame = spark.read.parquet(str(folder)).cache()
    texts = [name for name, kind in frame.dtypes if kind == "string"]
    inputs = [f"{name}_code" if name in texts else name for name in frame.columns if name != "y"]
    stages = [
        StringIndexer(inputCols=texts, outputCols=[f"{name}_code" for name in texts]),
        VectorAssembler(inputCols=inputs, outputCol="features"),
        DecisionTreeClassifier(labelCol="y_code", maxDepth=5, maxBins=128),
    ]
    contenders = {
        "treec": lambda: treec.learn(frame, "y", max_depth=5, prune="none"),
        "Spark ML": lambda: Pipeline(stages=stages).fit(frame),
    }
    times = race(contenders, rounds=2, clock=time.perf_counter)
    spark.stop()
    return [SPARK_ROWS, times["treec"], times["Spark ML"], times["Spark ML"] / times["treec"]]


def main():
    logging.getLogger("treec").setLevel(logging.ERROR)
    rows = int(sys.argv[1]) if len(sys.argv) > 1 else 50_000_000
    with TemporaryDirectory() as scratch:
        large, small = write_folder(Path(scratch) / "large", rows), write_folder(Path(scratch) / "small", SPARK_ROWS)
        print_table("Learning on Spark", ["Rows", "treec (s)", "Spark ML (s)", "Ratio"], [on_spark(small)])
        runs = [(large, rows, "--prune", "none", "--max-depth", "6"), (small, SPARK_ROWS)]
        header = ["Rows", "Options", "Time (s)", "Peak memory (GB)"]
        print_table("Learning through DuckDB", header, (through_duckdb(*run) for run in runs))


if __name__ == "__main__":
    main()
