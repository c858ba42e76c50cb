"""Plans of faults, the trials that carry them out, and the invariants that judge them."""
