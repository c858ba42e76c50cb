"""Runs on a lab's host: an echo server, or a client that says in JSON what it experienced."""

import json
import socket
import socketserver
import sys
import threading
import time

HEARD = "/tmp/heard"
PORTS = (7000, 7001, 7002)


class Echo(socketserver.BaseRequestHandler):
    def handle(self):
        while data := self.request.recv(65536):
            with open(HEARD, "a") as heard:  # noqa: PTH123
                print(self.client_address[0], len(data), file=heard)
            self.request.sendall(data)


class EchoDatagram(socketserver.BaseRequestHandler):
    def handle(self):
        self.request[1].sendto(self.request[0], self.client_address)


def family(address):
    return socket.AF_INET6 if ":" in address else socket.AF_INET


def listen(kind, own, port, handler):
    """On every address of the family that `own` is of."""

    class Server(kind):
        address_family = family(own)

        def server_bind(self):
            if self.address_family == socket.AF_INET6:
                self.socket.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, 1)
            super().server_bind()

    return Server(("", port), handler)


def serve(*addresses):
    servers = []
    for own in addresses:
        servers.append(listen(socketserver.UDPServer, own, 7000, EchoDatagram))
        servers += [listen(socketserver.ThreadingTCPServer, own, port, Echo) for port in PORTS]
    for server in servers:
        threading.Thread(target=server.serve_forever).start()
    threading.Event().wait()


def call(address, port, size, rounds, rest, patience, protocol):
    kind = socket.SOCK_DGRAM if protocol == "udp" else socket.SOCK_STREAM
    started, echoed, end = time.monotonic(), 0, "done"
    with socket.socket(family(address), kind) as connection:
        connection.settimeout(float(patience))
        try:
            connection.connect((address, int(port)))
            for number in range(1, int(rounds) + 1):
                connection.sendall(b"x" * int(size))
                while echoed < number * int(size):
                    if not (data := connection.recv(65536)):
                        raise EOFError
                    echoed += len(data)
                time.sleep(float(rest) * (number < int(rounds)))
        except TimeoutError:
            end = "silence"
        except EOFError:
            end = "closed"
        except OSError as error:
            end = error.errno
    print(json.dumps({"end": end, "echoed": echoed, "seconds": time.monotonic() - started}))


if __name__ == "__main__":
    {"serve": serve, "call": call}[sys.argv[1]](*sys.argv[2:])
