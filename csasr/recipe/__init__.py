"""The numbered stages and their config."""
