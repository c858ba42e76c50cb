"""Disables one function at a time, and finds out whether the suites notice."""
