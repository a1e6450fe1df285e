"""Variants of one recipe, run from one file and compared."""
