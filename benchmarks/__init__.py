"""treec beside its peers. `docs/benchmarks.md` has the current figures."""
