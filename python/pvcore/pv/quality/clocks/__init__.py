"""Wrong zones, hidden daylight saving and end labels: finding them, and undoing them."""
