"""Models as text, tables, pictures and reports."""
