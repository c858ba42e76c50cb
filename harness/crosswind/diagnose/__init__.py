"""Names the cause of a failure from daemon logs."""
