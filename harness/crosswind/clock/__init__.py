"""Pool time: a clock that all hosts of a lab share, and that skips ahead while they sleep."""
