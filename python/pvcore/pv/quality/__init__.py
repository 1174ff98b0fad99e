"""Checks and repairs of a plant's data."""
