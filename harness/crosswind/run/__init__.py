"""Options, selection, planning, sharding, scheduling and recording. Knows no pytest."""
