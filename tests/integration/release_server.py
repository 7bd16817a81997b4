"""Serves a folder on the loopback as GitHub serves releases: by a redirect to a signed address.

Usage: release_server.py FOLDER [KEY-AND-CERTIFICATE]
It prints its address, and then each request. A file NAME.cut makes the transfer of NAME break off.
"""

import http.server
import ssl
import sys
from pathlib import Path

# A client that decodes or encodes this again would be refused by the real store too.
SIGNATURE = "?sig=a%2Fb%2B%3D&disposition=attachment%3B%20filename"


class Handler(http.server.BaseHTTPRequestHandler):
    def log_message(self, format: str, *args: object) -> None:
        print(self.requestline, self.headers.get("User-Agent", ""), flush=True)

    def do_GET(self) -> None:
        signed = self.path.startswith("/store/") and self.path.endswith(SIGNATURE)
        name = self.path.removeprefix("/store").removesuffix(SIGNATURE)
        file = Path(sys.argv[1] + name)
        if ".." in file.parts or not file.is_file():
            self.send_error(404)
        elif signed:
            content = file.read_bytes()
            self.answer(200, len(content))
            self.wfile.write(content[: len(content) // 2] if Path(f"{file}.cut").exists() else content)
        else:
            self.answer(302, 0, f"{SCHEME}://{self.headers['Host']}/store{name}{SIGNATURE}")

    def answer(self, status: int, length: int, location: str = "") -> None:
        self.send_response(status)
        self.send_header("Content-Length", str(length))
        self.send_header("Connection", "close")
        if location:
            self.send_header("Location", location)
        self.end_headers()


SCHEME = "https" if sys.argv[2:] else "http"

if __name__ == "__main__":
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    if SCHEME == "https":
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(sys.argv[2])
        server.socket = context.wrap_socket(server.socket, server_side=True)
    print(f"{SCHEME}://127.0.0.1:{server.server_port}", flush=True)
    server.serve_forever()
