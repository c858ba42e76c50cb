"""Reads the files that users bring, without installing or running any of them."""
