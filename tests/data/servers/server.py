"""Serves HTTP, fetches from it in another process, and talks over a unix socket."""

import http.server
import multiprocessing
import socket
import subprocess
import sys
import threading

# To sort several answers, the C library connects one UDP socket to each in turn.
assert socket.getaddrinfo(None, 80) and socket.getaddrinfo(None, 80, flags=socket.AI_PASSIVE)
server = http.server.ThreadingHTTPServer(("localhost", 0), http.server.SimpleHTTPRequestHandler)
threading.Thread(target=server.serve_forever, daemon=True).start()
fetch = f"import urllib.request as r; assert r.urlopen('http://localhost:{server.server_port}/a.txt').read() == b'one\\n'"
subprocess.run([sys.executable, "-c", fetch], check=True)
with multiprocessing.get_context("fork").Manager() as manager:
    print("tcp", manager.list(["unix"])[0])
