"""Rescorers: n-gram models, neural LMs and any Python function."""
