"""This machine: its programs, the cache and locks."""
