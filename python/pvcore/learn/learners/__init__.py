"""Networks and trees as plain arrays, and their training. They need no scikit-learn."""
