"""`--pcap`: tcpdump on every interface of the router."""

import base64
import os
import subprocess
import time

#: All but the first bytes of a connection are encrypted, so the rest of a long packet is left out.
_TCPDUMP = ("tcpdump", "-i", "any", "-n", "-s", "2048", "-B", "16384", "-U", "-Z", "root")
#: The kernel hands packets to tcpdump once a second.
_LAG = 1.5


class Capture:
    """Kept in memory, so that nothing outlives the router."""

    def __init__(self) -> None:
        self._file = os.memfd_create("pcap")
        self._process = subprocess.Popen(
            [*_TCPDUMP, "-w", "-"], stdout=self._file, stderr=subprocess.PIPE, text=True
        )
        said = ""
        for line in self._process.stderr or ():
            if "listening on" in (said := said + line):
                return
        raise RuntimeError(f"tcpdump did not start: {said.strip()}")

    def so_far(self) -> str:
        time.sleep(_LAG)
        return base64.b64encode(os.pread(self._file, os.fstat(self._file).st_size, 0)).decode()
