"""Iris at depth 3, from 120 flowers and tested on 30."""

from pathlib import Path

import pandas as pd

import treec

here = Path(__file__).parent
flowers = pd.read_csv(here / "iris.csv")
in_test = (flowers.index + 1).isin(map(int, (here / "iris_test_rows.txt").read_text().split()))

model = treec.learn(flowers[~in_test], "species", criterion="gini", max_depth=3, prune="none")
print(f"test accuracy {treec.evaluate(model, flowers[in_test]).accuracy:.2%}")
for name, share in model.importances.items():
    print(f"importance of {name} {share:.3f}")
