"""A conformance and chaos suite for HTCondor. Tests import from `crosswind.testing`."""
