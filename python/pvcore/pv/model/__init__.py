"""What is learnt of a plant."""
