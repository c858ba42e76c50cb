"""Answers requests, one JSON object a line, until standard input ends."""

import json
import os
import sys

from .operations import Operations


def serve() -> None:
    operations = Operations()
    for line in sys.stdin:
        request = json.loads(line)
        try:
            reply = {"value": getattr(operations, request["call"])(**request["with"])}
        except Exception as error:  # noqa: BLE001 - the caller raises it
            reply = {"error": f"{type(error).__name__}: {error}"}
        sys.stdout.write(json.dumps({"id": request["id"], **reply}) + "\n")
        sys.stdout.flush()


if __name__ == "__main__":
    try:
        serve()
    finally:
        # As PID 1, this ends every helper too. Threads must not hold that up.
        os._exit(0)
