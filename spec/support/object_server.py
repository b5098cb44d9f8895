"""Serves a folder on loopback as a web server and as S3 would, with delays and faults to order.

usage: object_server.py FOLDER [CERTIFICATE KEY]

It prints its port. Then each line of standard input is a JSON object of settings, which is answered by a Lua
table of counts, and the end of that input ends the server. object_server.lua describes both. To S3 clients, the
folder's subfolders are buckets. Signatures are not checked.
"""

import json
import os
import socket
import ssl
import struct
import sys
import threading
import time
from contextlib import suppress
from email.utils import formatdate
from urllib.parse import parse_qsl, quote_plus, unquote

STALL_SECONDS = 120


def as_lua(value):
    if isinstance(value, dict):
        return "{" + ",".join(f"[{key!r}]={as_lua(item)}" for key, item in value.items()) + "}"
    return "{" + ",".join(map(as_lua, value)) + "}" if isinstance(value, list) else repr(value)


class Server:
    def __init__(self, folder):
        self.folder = folder
        self.settings = {"delay": 0, "faults": [], "page": 1000, "log": False}
        self.lock = threading.Lock()
        self.counts = self.no_counts()

    @staticmethod
    def no_counts():
        return {"connections": 0, "requests": 0, "bytes": 0, "log": []}

    def count(self, name, amount=1):
        with self.lock:
            self.counts[name] += amount

    def command(self, given):
        with self.lock:
            counts = self.counts
            if given.pop("reset", False):
                self.counts = self.no_counts()
            self.settings.update(given)
            return as_lua(counts)

    def begin(self, entry):
        """Counts a request, and gives the fault that it is to suffer."""
        with self.lock:
            self.counts["requests"] += 1
            if self.settings["log"]:
                self.counts["log"].append(entry)
            for fault in self.settings["faults"]:
                if fault.get("match", "") in entry["target"]:
                    fault["seen"] = fault.get("seen", 0) + 1
                    turn = fault["seen"] - fault.get("after", 0)
                    if turn > 0 and turn % fault.get("every", 1) == 0 and fault.get("times", 1) > 0:
                        if "times" in fault:
                            fault["times"] -= 1
                        return fault
        return {}

    def listing(self, bucket, query):
        prefix, most = query.get("prefix", ""), min(int(query.get("max-keys", 1000)), self.settings["page"])
        parent, slash, start = prefix.rpartition("/")
        entries = []
        with suppress(OSError):
            for entry in os.scandir(os.path.join(self.folder, bucket, parent)):
                key = parent + slash + entry.name + ("/" if entry.is_dir() else "")
                if entry.name.startswith(start) and "after " + key > query.get("continuation-token", ""):
                    entries.append((key, entry))
        entries.sort(key=lambda pair: pair[0].encode())
        parts = ["<ListBucketResult><EncodingType>url</EncodingType>", f"<Prefix>{quote_plus(prefix)}</Prefix>"]
        parts.append(f"<IsTruncated>{str(len(entries) > most).lower()}</IsTruncated>")
        if len(entries) > most:
            token = ("after " + entries[most - 1][0]).replace("&", "&amp;").replace("<", "&lt;")
            parts.append(f"<NextContinuationToken>{token}</NextContinuationToken>")
        for key, entry in entries[:most]:
            if entry.is_dir():
                parts.append(f"<CommonPrefixes><Prefix>{quote_plus(key, '/')}</Prefix></CommonPrefixes>")
            else:
                status = entry.stat()
                parts.append(f"<Contents><Key>{quote_plus(key, '/')}</Key><ETag>{tag_of(status)}</ETag>")
                parts.append(f"<Size>{status.st_size}</Size></Contents>")
        return "".join([*parts, "</ListBucketResult>"]).encode()


def tag_of(status):
    return f'"{status.st_mtime_ns:x}-{status.st_size:x}"'


class Exchange:
    """One request and its answer."""

    def __init__(self, server, connection, method, target, headers):
        self.server, self.connection, self.headers = server, connection, headers
        self.entry = {"method": method, "target": target, "headers": headers, "bytes": 0, "time": time.monotonic()}
        self.fault = server.begin(self.entry)
        self.action, self.has_body = self.fault.get("action"), method != "HEAD"

    def send_head(self, status, headers):
        headers = {**headers, **self.fault.get("headers", {})}
        lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items() if value is not False)
        self.connection.sendall(f"HTTP/1.1 {status} -\r\n{lines}\r\n".encode())

    def send_text(self, status, body):
        self.send_head(status, {"Content-Length": len(body)})
        if self.has_body and status != 204:
            self.connection.sendall(body[: len(body) // 2] if self.action == "cut" else body)

    def send_error(self, status, code):
        self.send_text(status, f"<Error><Code>{code}</Code><Message>{self.entry}</Message></Error>".encode())

    def send_file(self, file):
        status = os.fstat(file.fileno())
        first, end, code = 0, status.st_size, 200
        headers = {"ETag": tag_of(status), "Last-Modified": formatdate(status.st_mtime, usegmt=True)}
        if "range" in self.headers and self.action not in ("ignore_range", "chunked"):
            low, _, high = self.headers["range"].removeprefix("bytes=").partition("-")
            first, end, code = int(low), min(int(high) + 1, end) if high else end, 206
            if first >= end:
                return self.send_error(416, "InvalidRange")
            headers["Content-Range"] = f"bytes {first}-{end - 1}/{status.st_size}"
        if not self.has_body:
            return self.send_head(code, {**headers, "Content-Length": end - first})
        size = (end - first) // 2 if self.action in ("cut", "stall_body") else end - first
        self.entry["bytes"] = size
        self.server.count("bytes", size)
        if self.action == "chunked":
            self.send_head(code, {**headers, "Transfer-Encoding": "chunked"})
            return self.connection.sendall(b"%x\r\n%s\r\n0\r\n\r\n" % (size, file.read()))
        self.send_head(code, {**headers, "Content-Length": end - first})
        if size > 0:
            self.connection.sendfile(file, first, size)

    def answer(self):
        """Returns whether the connection can be kept."""
        time.sleep(STALL_SECONDS if self.action == "stall" else self.server.settings["delay"])
        if self.action in ("reset", "stall"):
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            return False
        if self.action == "garble":
            self.connection.sendall(b"this is not HTTP\r\n")
            return False
        path, _, text = self.entry["target"].partition("?")
        names, query = unquote(path).lstrip("/").split("/"), dict(parse_qsl(text))
        local = os.path.join(self.server.folder, *names)
        if "redirect" in self.fault:
            location = self.fault["redirect"] + (self.entry["target"] if self.fault.get("keep_query") else path)
            self.send_head(302, {"Location": location, "Content-Length": 0})
        elif "status" in self.fault:
            self.send_error(self.fault["status"], self.fault.get("code", "Injected"))
        elif "list-type" in query and os.path.isdir(local):
            self.send_text(200, self.server.listing(names[0], query))
        elif ".." in names or not os.path.isfile(local):
            self.send_error(404, "NoSuchBucket" if "list-type" in query else "NoSuchKey")
        else:
            with open(local, "rb") as file:
                self.send_file(file)
        if self.action == "stall_body":
            time.sleep(STALL_SECONDS)
        return self.action not in ("cut", "stall_body")


def converse(server, connection, tls):
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    with (
        suppress(OSError),
        tls.wrap_socket(connection, server_side=True) if tls else connection as stream,
        stream.makefile("r", encoding="latin-1") as lines,
    ):
        while request := lines.readline().split():
            headers = {}
            while line := lines.readline().strip():
                name, _, value = line.partition(":")
                headers[name.lower()] = value.strip()
            if not Exchange(server, stream, *request[:2], headers).answer():
                break


def accept(server, listener, tls):
    while True:
        connection, _ = listener.accept()
        server.count("connections")
        threading.Thread(target=converse, args=(server, connection, tls), daemon=True).start()


def main(folder, *certificate):
    server, tls = Server(folder), None
    if certificate:
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(*certificate)
    listener = socket.create_server(("127.0.0.1", 0), backlog=1024)
    threading.Thread(target=accept, args=(server, listener, tls), daemon=True).start()
    print(listener.getsockname()[1], flush=True)
    for line in sys.stdin:
        print(server.command(json.loads(line)), flush=True)
    os._exit(0)


main(*sys.argv[1:])
