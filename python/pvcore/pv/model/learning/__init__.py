"""What is learnt on top of the physical model, and how."""
