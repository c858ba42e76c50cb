"""From a source to a cached root filesystem."""
