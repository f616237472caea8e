"""The HTML page that gathers a run's or a table's scores, plots and galleries."""
