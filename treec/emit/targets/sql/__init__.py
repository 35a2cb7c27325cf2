"""The SQL target and its dialects."""
