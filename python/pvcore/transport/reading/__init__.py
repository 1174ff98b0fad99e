"""Cost tables, amounts and decision logs, read from files as people lay them out."""
