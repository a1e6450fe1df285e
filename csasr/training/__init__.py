"""Losses, the trainer and forced alignment."""
