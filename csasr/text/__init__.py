"""Normalising, word languages, transliteration and tokens."""
