"""Searches over CTC log-probabilities that need neither torch nor k2."""
