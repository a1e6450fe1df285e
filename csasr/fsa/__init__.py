"""Everything that runs on k2. No other package imports it."""
