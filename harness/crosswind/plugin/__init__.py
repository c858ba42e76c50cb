"""The pytest plugin: options, markers, fixtures and the record of a run."""
