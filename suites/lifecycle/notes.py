"""The files through which a test and its stand-in programs on a host talk to each other."""


def note_path(node, name):
    return f"{node.host.scratch}/jobs/{name}"


def notes(node, name):
    """The lines that a program has written under this name so far."""
    try:
        return node.host.read(note_path(node, name)).decode().splitlines()
    except FileNotFoundError:
        return []
