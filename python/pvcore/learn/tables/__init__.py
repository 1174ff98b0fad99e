"""From a user's table to the rows that a learner trains on."""
