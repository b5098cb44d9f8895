"""Serves a folder on loopback for a minute at most, and prints its process id and port.

A path that begins with /cut/ promises the whole file but sends half of it; /moved/ redirects.
"""

import os
import signal
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        folder, _, name = self.path.rpartition("/")
        file = Path(sys.argv[1], name)
        if not file.is_file():
            self.send_error(404)
            return
        body = b"" if folder == "/moved" else file.read_bytes()
        self.send_response(302 if folder == "/moved" else 200)
        self.send_header("Location", "/" + name)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if folder == "/cut" else body)


server = HTTPServer(("127.0.0.1", 0), Handler)
print(os.getpid(), server.server_port, flush=True)
signal.alarm(60)
server.serve_forever()
