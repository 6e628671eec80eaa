# SPDX-License-Identifier: MIT
"""A client of WebDriver BiDi: JSON over a WebSocket (RFC 6455), of which Python's library has none."""
import json
import socket
import struct
import urllib.parse
from typing import Any

TIMEOUT = 120
LAST_FRAGMENT, TEXT, CLOSE, MASKED = 0x80, 1, 8, 0x80
MASK = 0x55  # Firefox takes a mask of zeros for none


class Connection:
    def __init__(self, url: str) -> None:
        address = urllib.parse.urlsplit(url)
        self.socket = socket.create_connection(("127.0.0.1", address.port), TIMEOUT)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.stream = self.socket.makefile("rb")
        self.socket.sendall(f"GET {address.path} HTTP/1.1\r\nHost: 127.0.0.1:{address.port}\r\n"
                            "Upgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Version: 13\r\n"
                            f"Sec-WebSocket-Key: {'A' * 22}==\r\n\r\n".encode())
        status = self.stream.readline()
        if b" 101 " not in status:
            raise AssertionError(f"{url}: {status!r}")
        while self.stream.readline().strip():
            pass
        self.events: list[dict[str, Any]] = []
        self.last_id = 0

    def close(self) -> None:
        self.stream.close()
        self.socket.close()

    def send(self, data: bytes) -> None:
        size = bytes([MASKED | len(data)]) if len(data) < 126 else struct.pack(">BH", MASKED | 126, len(data))
        masked = bytes(byte ^ MASK for byte in data)
        self.socket.sendall(bytes([LAST_FRAGMENT | TEXT]) + size + bytes([MASK] * 4) + masked)

    def receive(self) -> dict[str, Any]:
        data = b""
        while True:
            head = self.stream.read(2)
            if len(head) < 2 or head[0] & 0xF == CLOSE:
                raise AssertionError("the browser stopped answering")
            size = head[1] if head[1] < 126 else int.from_bytes(self.stream.read(2 if head[1] == 126 else 8), "big")
            data += self.stream.read(size)
            if head[0] & LAST_FRAGMENT:
                return json.loads(data)

    def call(self, method: str, **parameters: Any) -> dict[str, Any]:
        self.last_id += 1
        self.send(json.dumps({"id": self.last_id, "method": method, "params": parameters}).encode())
        while (message := self.receive()).get("id") != self.last_id:
            self.events.append(message)
        if message["type"] == "error":
            raise AssertionError(f"{method}: {message['error']}: {message['message']}")
        return message["result"]
