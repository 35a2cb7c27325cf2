"""The other learners beside their fastest peers, on 100,000 rows: the CPU time of fitting alone, on one thread.

The peers' tables are read before their clocks start; treec's time includes coding the DataFrame. Weka reports the time
itself, by the wall clock. Each program keeps its default settings. The forests have 10 trees of unlimited depth, with
the same share of features and an out-of-bag score; on two threads they are timed by the wall clock. A program that is
still fitting after `PATIENCE` seconds is stopped, and its time and ratio are lower bounds.

To install the peers on Debian: `apt install weka r-cran-party r-cran-rpart`, and `pip install ydf`.
"""

import logging
import re
import subprocess
import time
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import ydf
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.tree import DecisionTreeRegressor

import treec
from benchmarks import data
from benchmarks.harness import print_table, race
from benchmarks.learning import as_codes, ydf_task

ROWS = 100_000
TREES = 10
PATIENCE = 8
START_UP = 4
"""Seconds allowed besides, for R or Java to start and read the table."""


def seconds_printed(command, pattern):
    try:
        done = subprocess.run(command, capture_output=True, text=True, check=True, timeout=PATIENCE + START_UP)
    except subprocess.TimeoutExpired:
        return float(PATIENCE)
    return float(re.search(pattern, done.stdout)[1])


def in_r(frame, package, call, folder):
    frame.to_csv(folder / "table.csv", index=False)
    script = f"""suppressMessages(library({package})); d <- read.csv("{folder}/table.csv", stringsAsFactors = TRUE)
                 cat("seconds", sum(system.time({call})[1:2]))"""
    return seconds_printed(["Rscript", "-e", script], r"seconds ([\d.]+)")


def in_weka(frame, learner, folder):
    lines = ["@relation table"]
    for name, cells in frame.items():
        kind = "numeric" if cells.dtype.kind in "fi" else "{" + ",".join(map(repr, cells.unique())) + "}"
        lines.append(f"@attribute {name} {kind}")
    rows = frame.to_csv(index=False, header=False, quoting=2, quotechar="'")
    (folder / "table.arff").write_text("\n".join([*lines, "@data", rows]))
    command = ["java", "-Xmx4g", "-cp", "/usr/share/java/weka.jar", f"weka.classifiers.trees.{learner}"]
    return seconds_printed([*command, "-t", folder / "table.arff", "-no-cv", "-o"], r"build model: ([\d.]+)")


def seconds(run, threads=1, rounds=1):
    return race({"run": run}, rounds, time.process_time if threads == 1 else time.perf_counter)["run"]


def forests(frame, classes, threads):
    codes, tried = as_codes(frame), int((frame.shape[1] - 1) ** 0.5) if classes else (frame.shape[1] - 1) // 3
    kind = RandomForestClassifier if classes else RandomForestRegressor
    forest = kind(TREES, max_features=tried, oob_score=True, n_jobs=threads)
    learner = ydf.RandomForestLearner(
        label="y",
        task=ydf_task(classes),
        num_trees=TREES,
        max_depth=-1,
        min_examples=1,
        num_candidate_attributes=tried,
        num_threads=threads,
    )
    return {"scikit-learn": lambda: forest.fit(codes, frame["y"]), "YDF": lambda: learner.train(frame)}


def row(name, frame, peers, threads=1, **options):
    ours = seconds(lambda: treec.learn(frame, "y", threads=threads, **options), threads, rounds=2)
    if not peers:
        return [name, ours, "none packaged", "", ""]
    fastest = min(peers, key=peers.get)
    if peers[fastest] == PATIENCE:
        return [name, ours, fastest, f"> {PATIENCE}", f"> {PATIENCE / ours:.3g}"]
    return [name, ours, fastest, peers[fastest], peers[fastest] / ours]


def rows_for(name, table, folder):
    kept = table.features.sample(ROWS, random_state=0).index
    labels, numbers = (table.features.assign(y=target).loc[kept] for target in (table.label, table.number))
    wide = labels.select_dtypes("number").nunique().loc[lambda counts: counts > 31].index
    binned = labels.assign(**{column: pd.qcut(labels[column], 5, False, duplicates="drop") for column in wide}).astype(
        str
    )
    yield row(f"{name}: C4.5", labels, {"J48": in_weka(labels, "J48", folder)}, algorithm="c45")
    yield row(f"{name}: ID3, binned", binned, {"Weka": in_weka(binned, "Id3", folder)}, algorithm="id3")
    yield row(f"{name}: ctree", labels, {"party": in_r(labels, "party", "ctree(y ~ ., d)", folder)}, algorithm="ctree")
    yield row(f"{name}: CHAID", labels, {}, algorithm="chaid")
    for task, frame in (("classes", labels), ("regression", numbers)):
        rpart = {"rpart": in_r(frame, "rpart", "rpart(y ~ ., d, xval = 10)", folder)}
        yield row(f"{name}: the default, {task}", frame, rpart)
        yield row(f"{name}: rpart's settings, {task}", frame, rpart, cp=0.01, folds=10, missing="surrogates")
        forest = {"algorithm": "forest", "trees": TREES}
        peers = {peer: seconds(run) for peer, run in forests(frame, task == "classes", 1).items()}
        yield row(f"{name}: forest, {task}", frame, peers, **forest)
        runs = forests(frame, task == "classes", 2)
        # A second thread cannot save a peer that took more than twice as long as another.
        peers = {peer: seconds(runs[peer], 2) for peer in peers if peers[peer] <= 2 * min(peers.values())}
        yield row(f"{name}: forest, {task}, two threads", frame, peers, 2, **forest)
    tree, codes = DecisionTreeRegressor(criterion="absolute_error", max_depth=8), as_codes(numbers)
    peer = {"scikit-learn": seconds(lambda: tree.fit(codes, numbers["y"]))}
    yield row(f"{name}: absolute error, depth 8", numbers, peer, criterion="absolute_error", max_depth=8, prune="none")


def main():
    ydf.verbose(0)
    warnings.filterwarnings("ignore", "Some inputs do not have OOB scores")
    logging.getLogger("treec").setLevel(logging.ERROR)
    with TemporaryDirectory() as folder:
        tables = {"flights": data.flights(), "floats": data.random_floats()}
        rows = (each for name, table in tables.items() for each in rows_for(name, table, Path(folder)))
        print_table("The classic learners", ["Case", "treec (s)", "Fastest peer", "Peer (s)", "Ratio"], rows)


if __name__ == "__main__":
    main()
