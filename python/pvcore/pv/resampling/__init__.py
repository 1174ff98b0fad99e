"""From one set of intervals to another."""
