import socket

import pytest


class Server:
    """A socket of the host's that only counts what reaches it."""

    def __init__(self, family, kind, address):
        self.socket = socket.socket(family, kind)
        self.socket.bind(address)
        self.socket.setblocking(False)
        if kind == socket.SOCK_STREAM:
            self.socket.listen()
        self.port = self.socket.getsockname()[1] if family != socket.AF_UNIX else None

    def reached(self):
        try:
            if self.socket.type == socket.SOCK_STREAM:
                self.socket.accept()[0].close()
            else:
                self.socket.recv(1500)
        except BlockingIOError:
            return False
        return True


@pytest.fixture
def serve():
    servers = []

    def start(address, kind=socket.SOCK_STREAM):
        family = socket.AF_UNIX if isinstance(address, str) else socket.AF_INET6 if ":" in address[0] else socket.AF_INET
        servers.append(Server(family, kind, address))
        return servers[-1]

    yield start
    for server in servers:
        server.socket.close()
