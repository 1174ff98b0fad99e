"""Distributions, their calibration and their scores."""
