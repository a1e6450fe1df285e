"""Word lattices and their files."""
