"""Reading tables from files and data frames."""
