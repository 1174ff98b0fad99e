"""What the learners are told of each interval, by name."""
