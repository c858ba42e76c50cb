"""Validated data, and the pure decisions made over it."""
