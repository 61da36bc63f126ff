"""Vandalism detectors that are stored as plain arrays."""
