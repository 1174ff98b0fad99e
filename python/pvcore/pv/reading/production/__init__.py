"""Which column is the output, what its numbers mean, and how devices add up."""
