"""Recognising calls while they go on."""
