"""Hotwords: lists of phrases that are given with a request and matched by sound."""
