"""The `crosswind` command."""
