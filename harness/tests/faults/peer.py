"""Runs on a lab's host: an echo server, or a client that says in JSON what it experienced."""

import json
import socket
import socketserver
import sys
import threading
import time

HEARD = "/tmp/heard"


class Echo(socketserver.BaseRequestHandler):
    def handle(self):
        while data := self.request.recv(65536):
            with open(HEARD, "a") as heard:  # noqa: PTH123
                print(self.client_address[0], len(data), file=heard)
            self.request.sendall(data)


class EchoDatagram(socketserver.BaseRequestHandler):
    def handle(self):
        self.request[1].sendto(self.request[0], self.client_address)


def serve(*ports):
    servers = [socketserver.UDPServer(("", int(ports[0])), EchoDatagram)]
    servers += [socketserver.ThreadingTCPServer(("", int(port)), Echo) for port in ports]
    for server in servers:
        threading.Thread(target=server.serve_forever).start()
    threading.Event().wait()


def call(address, port, size, rounds, rest, patience, protocol):
    kind = socket.SOCK_DGRAM if protocol == "udp" else socket.SOCK_STREAM
    started, echoed, end = time.monotonic(), 0, "done"
    with socket.socket(socket.AF_INET, kind) as connection:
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
