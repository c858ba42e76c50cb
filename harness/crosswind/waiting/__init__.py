"""Waits that raise and show what they saw, and the matchers that they wait on."""
