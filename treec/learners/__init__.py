"""Learning a model from a table. `api` checks the `options` and runs these steps:

1. `encoding` turns columns into small integer codes.
2. `growing` grows trees a level at a time, into the arrays of a `grove`. It tallies each feature over rows in memory,
   or has a `remote` database do so, and asks an algorithm's rule in `splitting` to choose from the tallies.
3. `pruning` cuts the trees back. `fitting` drives this step and the one before, and scores the outcome.
4. `results` turns the arrays into the IR, and into text.
"""
