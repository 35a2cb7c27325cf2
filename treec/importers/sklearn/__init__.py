"""scikit-learn's trees, ensembles and preprocessing."""
