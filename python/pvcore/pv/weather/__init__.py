"""Weather fetched from a service."""
