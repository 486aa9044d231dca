"""Bytes for tests to send: HTTP, WebSocket, TLS and DNS."""
import base64
import hashlib
import struct
from typing import Optional

from guest import NAME

UPGRADE = ("Upgrade: websocket", "Connection: Upgrade")
CHUNKED = "Transfer-Encoding: chunked"


def head(line: str, *headers: str) -> bytes:
    return "".join(f"{each}\r\n" for each in (line, *headers, "")).encode()


def request(start: str = "GET /", *headers: str, host: str = NAME, body: bytes = b"") -> bytes:
    length = [f"Content-Length: {len(body)}"] if body else []
    return head(f"{start} HTTP/1.1", f"Host: {host}", *headers, *length) + body


def response(body: "bytes | str" = b"", *headers: str, status: str = "200 OK") -> bytes:
    content = body.encode() if isinstance(body, str) else body
    return head(f"HTTP/1.1 {status}", *headers, f"Content-Length: {len(content)}") + content


def chunk(content: "bytes | str") -> bytes:
    data = content.encode() if isinstance(content, str) else content
    return b"%x\r\n%s\r\n" % (len(data), data)


def encode(text: str) -> str:
    return base64.b64encode(text.encode()).decode()


def frame(payload: bytes, first: int = 0x81) -> bytes:
    size = len(payload)
    length = bytes([size]) if size < 126 else struct.pack(">BH", 126, size) if size < 65536 else struct.pack(">BQ", 127, size)
    return bytes([first]) + length + payload


def counted(data: bytes, width: int) -> bytes:
    return len(data).to_bytes(width, "big") + data


def records(data: bytes, size: int = 1 << 14, kind: int = 22) -> bytes:
    return b"".join(bytes([kind, 3, 3]) + counted(data[at:at + size], 2) for at in range(0, len(data), size))


def hello(*names: str, padding: int = 0) -> bytes:
    """A ClientHello, not yet in records. The names come after the padding, each in an extension of its own."""
    extensions = b"\0\x15" + counted(bytes(padding), 2)
    for name in names:
        extensions += b"\0\0" + counted(counted(b"\0" + counted(name.encode(), 2), 2), 2)
    return b"\1" + counted(b"\3\3" + bytes(33) + counted(b"\x13\1", 2) + b"\1\0" + counted(extensions, 2), 3)


def server_hello(retry: bool = False) -> bytes:
    random = hashlib.sha256(b"HelloRetryRequest" if retry else b"").digest()
    return b"\2" + counted(b"\3\3" + random + b"\0\x13\1\0" + counted(b"", 2), 3)


def query(name: Optional[str], questions: int = 1) -> bytes:
    """Asks for an IPv4 address. Without a name, it is the header alone."""
    header = struct.pack(">6H", 7, 0x100, questions, 0, 0, 0)
    return header if name is None else header + b"".join(counted(label.encode(), 1) for label in name.split(".")) + b"\0\0\1\0\1"
