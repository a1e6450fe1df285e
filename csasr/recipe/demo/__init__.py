"""The demo: its config, and the corpus that it makes on the spot."""
