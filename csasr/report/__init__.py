"""One self-contained HTML page of the errors of a run, or of two runs compared."""
