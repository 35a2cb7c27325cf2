"""Learning in DuckDB or Spark, which do the counting."""
