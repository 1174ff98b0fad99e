"""A forecast and its scenarios."""
