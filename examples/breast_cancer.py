"""The Wisconsin biopsies, 489 to learn from and 210 to test on: rpart's tree, pruned, and party's."""

from pathlib import Path

import pandas as pd

import treec

here = Path(__file__).parent
biopsies = pd.read_csv(here / "breast_cancer.csv", na_values="?").drop(columns="id")
in_test = (biopsies.index + 1).isin(map(int, (here / "breast_cancer_test_rows.txt").read_text().split()))
train, test = biopsies[~in_test], biopsies[in_test]

grown = treec.learn(train, "class", criterion="entropy", cp=0.01, missing="surrogates")
for row in grown.training.cp_table:
    print(f"cp {row.cp:.4f}, {row.nsplit} splits, relative error {row.rel_error:.4f}")

models = {
    "pruned at cp 0.0249": treec.prune(grown, cp=0.0249),
    "conditional inference tree": treec.learn(train, "class", algorithm="ctree", task="classification"),
}
for name, model in models.items():
    errors = [(model.predict(rows) != rows["class"]).sum() for rows in (train, test)]
    print(f"{name}: {len(model.rules())} leaves, {errors[0]} errors in {len(train)}, {errors[1]} in {len(test)}")
