"""Hosts that are containers."""
