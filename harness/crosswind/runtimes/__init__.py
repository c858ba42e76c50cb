"""Machines to run HTCondor on, behind one small interface."""
