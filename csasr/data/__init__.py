"""Corpora, cuts, augmentation and speech synthesis."""
