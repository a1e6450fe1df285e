"""The public recognition API."""
