"""What this machine and a site's machines can run, and the remedy for what they cannot."""
