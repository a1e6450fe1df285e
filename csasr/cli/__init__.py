"""The `csasr` program: one module for each command."""
