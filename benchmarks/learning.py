"""CART beside YDF's CART and scikit-learn's tree: CPU time on one thread, from a DataFrame to a model.

Nothing is pruned and a leaf may hold one row. scikit-learn gets category codes, which are made outside the clock.
YDF's classes are split by entropy, so treec is timed with both criteria, and the ratios use the slower. The loss is the
training error rate, or the RMSE. treec keeps a tree in arrays until its nodes are needed; the time to build them is
shown apart. Memory is the peak that numpy allocates, over the size of the table. Needs `pip install ydf`.
"""

import logging
import os
import subprocess
import sys
import time
import tracemalloc
from statistics import geometric_mean
from tempfile import TemporaryDirectory

import numpy as np
import ydf
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import treec
from benchmarks import data
from benchmarks.harness import print_table, race


def cases():
    """The name, the table with its target `y`, and whether that is a class."""
    for name, table in (("flights", data.flights()), ("100,000 × 20 floats", data.random_floats())):
        yield f"{name}, classes", table.features.assign(y=table.label), True
        yield f"{name}, regression", table.features.assign(y=table.number), False


def as_codes(frame):
    features = frame.drop(columns="y")
    return features.assign(**{name: features[name].factorize()[0] for name in features.select_dtypes(exclude="number")})


def ydf_task(classes):
    return ydf.Task.CLASSIFICATION if classes else ydf.Task.REGRESSION


def loss(predicted, actual, classes):
    predicted, actual = np.asarray(predicted), actual.to_numpy()
    return float(np.mean(predicted != actual) if classes else np.sqrt(np.mean((predicted - actual) ** 2)))


def peak_memory(run):
    tracemalloc.start()
    run()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def compare(name, frame, classes, depth, over_sklearn):
    codes, fitted = as_codes(frame), {}
    learner = ydf.CartLearner(
        label="y",
        task=ydf_task(classes),
        max_depth=-1 if depth is None else depth + 1,  # YDF counts the root as 1.
        min_examples=1,
        validation_ratio=0.0,
        num_threads=1,
    )
    tree = (DecisionTreeClassifier if classes else DecisionTreeRegressor)(max_depth=depth)

    def ours(criterion=None):
        return treec.learn(frame, "y", max_depth=depth, prune="none", criterion=criterion, threads=1)

    contenders = {"treec": ours, "ydf": lambda: fitted.update(ydf=learner.train(frame))}
    if classes:
        contenders["entropy"] = lambda: ours("entropy")
    times = race(contenders) | race({"sklearn": lambda: tree.fit(codes, frame["y"])}, rounds=1)
    model = ours()
    nodes = race({"nodes": lambda: model.root}, rounds=1)["nodes"]
    slower = max(times["treec"], times.get("entropy", 0))
    over_sklearn.append(times["sklearn"] / slower)
    theirs = fitted["ydf"].predict_class(frame) if classes else fitted["ydf"].predict(frame)
    losses = [loss(found, frame["y"], classes) for found in (model.predict(frame), theirs, tree.predict(codes))]
    return [
        f"{name}, depth {depth or 'unlimited'}",
        *(times["treec"], times.get("entropy", ""), nodes, times["ydf"], times["sklearn"]),
        *(times["ydf"] / slower, times["ydf"] / (slower + nodes), over_sklearn[-1]),
        " / ".join(f"{each:.4f}" for each in losses),
        peak_memory(ours) / frame.memory_usage(deep=True).sum(),
    ]


def start_up():
    with TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "treec", "learn", "examples/iris.csv", "--target", "species"]
        command += ["-o", f"{folder}/iris.json"]
        # The first round compiles the bytecode.
        environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": folder}
        runs = {"learn": lambda: subprocess.run(command, check=True, capture_output=True, env=environment)}
        return race(runs, clock=time.perf_counter)["learn"]


def main():
    ydf.verbose(0)
    logging.getLogger("treec").setLevel(logging.ERROR)
    over_sklearn = []
    header = ["Case", "treec (s)", "by entropy (s)", "nodes (s)", "YDF (s)", "scikit-learn (s)", "× YDF"]
    header += ["× YDF with nodes", "× scikit-learn", "Loss: treec / YDF / scikit-learn", "Memory ÷ table"]
    print_table("CART", header, (compare(*case, depth, over_sklearn) for case in cases() for depth in (8, None)))
    print(f"\nGeometric mean over scikit-learn: {geometric_mean(over_sklearn):.1f}×.")
    print(f"`treec learn` on iris, from start to exit: {start_up():.2f} s.")


if __name__ == "__main__":
    main()
