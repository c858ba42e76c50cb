"""Does to Wine's network namespace what the driver asks of netsh and PowerShell.

That lets a test see the order of the driver's steps, and that each is undone. Whether Windows
accepts those commands it cannot show.
"""

import re
import socket
import subprocess
from pathlib import Path

CLOCK, FIREWALL, RESOLVER = Path("clock"), Path("firewall"), Path("resolv.conf")
FOUND = RESOLVER.read_text()


def netsh_interface(verb: str, thing: str, options: dict[str, str]) -> int:
    device = socket.if_indextoname(int(options.get("name") or options["interface"]))
    what = [options["address"] + "/32"] if thing == "address" else [options["prefix"]]
    via = ["via", options["nexthop"]] if "nexthop" in options else []
    return subprocess.call(["ip", thing, verb, *what, *via, "dev", device])


def obey(words: list[str]) -> tuple[int, str]:
    options = dict(word.split("=", 1) for word in words if "=" in word)
    match words:
        case ["interface", "ipv4", verb, thing, *_]:
            return netsh_interface(verb, thing, options), ""
        case ["advfirewall", "firewall", "add", "rule", *_]:
            FIREWALL.write_text(" ".join(words))
        case ["advfirewall", "firewall", "delete", "rule", *_] if FIREWALL.exists():
            FIREWALL.unlink()
        case [*_, "-Command", script] if added := re.search(r"Add-.*-NameServers '(.*?)'", script):
            RESOLVER.write_text(f"nameserver {added[1]}\n")
            return 0, "rules=1"
        case [*_, "-Command", script] if "Remove-" in script:
            RESOLVER.write_text(FOUND)
            return 0, "rules=0"
        case [*_, "-Command", script] if moved := re.search(r"Set-Date .*Seconds\((.*?)\)", script):
            # The kernel's clock is the whole machine's, so the change is only noted.
            with CLOCK.open("a") as changes:
                print(moved[1], file=changes)
        case _:
            return 1, "no such rule or command"
    return 0, "Ok."


if __name__ == "__main__":
    server = socket.create_server(("127.0.0.1", 7777))
    while True:
        with server.accept()[0] as line, line.makefile() as request:
            status, said = obey(request.read().split("\0")[:-1])
            line.sendall(f"{min(status, 1)}{said}".encode())
