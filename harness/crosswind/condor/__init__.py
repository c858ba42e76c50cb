"""HTCondor as seen from outside: configuration, ads, jobs, events and logs."""
