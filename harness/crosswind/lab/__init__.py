"""One running topology: start it, hand it out, collect its evidence, destroy it."""
