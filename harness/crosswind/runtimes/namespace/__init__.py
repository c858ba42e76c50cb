"""Hosts made of Linux namespaces, with no engine."""
