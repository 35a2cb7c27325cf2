"""Each algorithm's rule for choosing splits from tallies, and the searches and statistics that they share."""
