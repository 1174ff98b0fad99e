"""From the columns that tell the time to rows that stand for intervals."""
