"""Learning a model from a table.

`dataset` turns columns into small integer codes. `grower` grows trees a level at a time: it asks `rows` (in memory) or
`remote` (in a database) for a `tally` of each feature, and an algorithm's rule (`cart`, `multiway`, `ctree`, `chaid`)
for the `splits`. `fitting` prunes the arrays, and `nodes` turns them into the IR.
"""
