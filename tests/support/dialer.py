"""dialer.py SOCKET: connects wherever the test at SOCKET says, and hands it the socket. See guest.py."""
import errno
import json
import os
import socket
import sys


def dial(host: str, port: int, family: int, kind: int) -> socket.socket:
    if host == "localhost":  # many hosts give ::1 first, and a client then tries the next address
        return socket.create_connection((host, port))
    found, _, _, _, address = socket.getaddrinfo(host, port, family, kind)[0]
    made = socket.socket(found, kind)
    made.connect(address)
    return made


def obey(test: socket.socket, order: bytes) -> None:
    verb, *arguments = json.loads(order)
    try:
        if verb == "variable":
            test.send(os.environ.get(arguments[0], "unset").encode())
        elif verb == "open":
            with open(arguments[0]) as file:
                test.send(file.read().encode())
        else:
            with dial(*arguments) as made:
                socket.send_fds(test, [b"ok"], [made.fileno()])
            test.send(b"closed")
    except socket.gaierror as error:
        test.send(b"EAI_NONAME" if error.errno == socket.EAI_NONAME else repr(error).encode())
    except OSError as error:
        test.send(errno.errorcode[error.errno or 0].encode())


with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as control:
    control.connect(sys.argv[1])
    while line := control.recv(4096):
        obey(control, line)
