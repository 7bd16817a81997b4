"""Runs a command beside a web server, in the network namespace that this is started in.

Usage: servers.py FOLDER COMMAND...
127.0.0.2:8000 serves FOLDER, and also acts as an upstream proxy. Requests go to FOLDER/log.
127.0.0.2:53 is a name server that knows served.test.
"""

import http.server
import os
import socket
import socketserver
import subprocess
import sys
import threading

CROWD = threading.Barrier(200)


class Handler(http.server.SimpleHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def __init__(self, request: socket.socket, address: tuple[str, int], server: "Server") -> None:
        super().__init__(request, address, server, directory=sys.argv[1])

    def log_message(self, format: str, *args: object) -> None:
        with open(os.path.join(sys.argv[1], "log"), "a", encoding="utf-8") as log:
            print(self.requestline, self.headers.get("Proxy-Authorization", ""), file=log)

    def answer(self, piece: bytes, count: int = 1) -> None:
        self.send_response(200)
        self.send_header("Content-Length", str(len(piece) * count))
        self.end_headers()
        for _ in range(count):
            self.wfile.write(piece)

    def do_GET(self) -> None:
        if self.path == "/gigabyte":
            self.answer(bytes(1_000_000), 1000)
        elif self.path.startswith("/crowd"):
            CROWD.wait(60)
            self.answer(b"together\n")
        elif self.path.startswith("http://"):
            self.answer(b"by upstream\n")
        else:
            super().do_GET()

    def do_POST(self) -> None:
        self.answer(b"%d\n" % len(self.rfile.read(int(self.headers["Content-Length"]))))

    def do_CONNECT(self) -> None:
        """What follows in the tunnel is served as the next request."""
        self.send_response(200)
        self.end_headers()


class Server(http.server.ThreadingHTTPServer):
    request_queue_size = 512


class Names(socketserver.BaseRequestHandler):
    def handle(self) -> None:
        query, channel = self.request
        question = query[12 : query.index(0, 12) + 5]
        is_known = question == b"\6served\4test\0\0\1\0\1"
        answer = b"\xc0\x0c\0\1\0\1\0\0\0\0\0\4" + socket.inet_aton("127.0.0.2") if is_known else b""
        channel.sendto(query[:2] + b"\x81\x80\0\1\0" + bytes([is_known, 0, 0, 0, 0]) + question + answer, self.client_address)


if __name__ == "__main__":
    threading.Thread(target=socketserver.UDPServer(("127.0.0.2", 53), Names).serve_forever, daemon=True).start()
    threading.Thread(target=Server(("127.0.0.2", 8000), Handler).serve_forever, daemon=True).start()
    sys.exit(subprocess.call(sys.argv[2:]))
