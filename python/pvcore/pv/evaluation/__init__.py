"""Audits, backtests and scores."""
