"""Hosts on a site's own machines, which are left as they were found."""
