"""Watches and disables functions inside HTCondor's running daemons, with no rebuild."""
