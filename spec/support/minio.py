"""Runs MinIO on loopback, and fills it. Its requests are signed here, independently of libcurl.

usage: minio.py PROGRAM FOLDER KEY SECRET REGION

It prints the port. Then each line of standard input is a JSON object that names a method of Client under "do", with
its arguments, and is answered by a Lua value. The end of that input ends the server.
"""

import hashlib
import hmac
import http.client
import json
import os
import re
import socket
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path
from urllib.parse import quote, urlencode

ALGORITHM = "AWS4-HMAC-SHA256"


def as_query(parameters):
    return urlencode(sorted(parameters.items()), quote_via=quote)


class Client:
    def __init__(self, port, key, secret, region):
        self.host, self.key, self.secret, self.region = f"127.0.0.1:{port}", key, secret, region

    def scope(self, moment, service):
        return f"{moment[:8]}/{self.region}/{service}/aws4_request"

    def signature(self, moment, service, method, path, query, digest):
        request = "\n".join([method, quote(path), as_query(query), f"host:{self.host}", "", "host", digest])
        text = "\n".join([ALGORITHM, moment, self.scope(moment, service), hashlib.sha256(request.encode()).hexdigest()])
        key = f"AWS4{self.secret}".encode()
        for part in [*self.scope(moment, service).split("/"), text]:
            key = hmac.digest(key, part.encode(), "sha256")
        return key.hex()

    def send(self, method, path, body=b"", query=None, service="s3", headers=None):
        moment, digest = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime()), hashlib.sha256(body).hexdigest()
        signature = self.signature(moment, service, method, path, query or {}, digest)
        credential = f"{self.key}/{self.scope(moment, service)}"
        signed = {
            "Authorization": f"{ALGORITHM} Credential={credential}, SignedHeaders=host, Signature={signature}",
            "X-Amz-Date": moment,
            "X-Amz-Content-Sha256": digest,
        }
        with closing(http.client.HTTPConnection(self.host)) as connection:
            connection.request(method, f"{quote(path)}?{as_query(query or {})}", body, signed | (headers or {}))
            answer = connection.getresponse()
            text = answer.read().decode()
        if answer.status >= 300:
            raise OSError(f"{method} {path}: {text}")
        return text

    def make_bucket(self, bucket, anyone_may=()):
        self.send("PUT", f"/{bucket}")
        resources = {"s3:GetObject": f"arn:aws:s3:::{bucket}/*", "s3:ListBucket": f"arn:aws:s3:::{bucket}"}
        rules = [{"Effect": "Allow", "Principal": "*", "Action": it, "Resource": resources[it]} for it in anyone_may]
        if rules:
            policy = json.dumps({"Version": "2012-10-17", "Statement": rules})
            self.send("PUT", f"/{bucket}", policy.encode(), {"policy": ""})

    def put(self, path, text):
        self.send("PUT", f"/{path}", text.encode())

    def upload(self, folder, path):
        for file in Path(folder).rglob("*"):
            if file.is_file():
                self.send("PUT", f"/{path}/{file.relative_to(folder)}", file.read_bytes())

    def presign(self, path, seconds=600, age=0):
        moment = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime(time.time() - age))
        query = {
            "X-Amz-Algorithm": ALGORITHM,
            "X-Amz-Credential": f"{self.key}/{self.scope(moment, 's3')}",
            "X-Amz-Date": moment,
            "X-Amz-Expires": seconds,
            "X-Amz-SignedHeaders": "host",
        }
        query["X-Amz-Signature"] = self.signature(moment, "s3", "GET", f"/{path}", query, "UNSIGNED-PAYLOAD")
        return f"http://{self.host}/{quote(path)}?{as_query(query)}"

    def temporary_keys(self):
        form = {"Content-Type": "application/x-www-form-urlencoded"}
        text = self.send("POST", "/", b"Action=AssumeRole&Version=2011-06-15", service="sts", headers=form)
        return " ".join(
            re.search(f"<{it}>(.*?)<", text)[1] for it in ("AccessKeyId", "SecretAccessKey", "SessionToken")
        )


def wait_until_ready(client, server):
    for _ in range(1200):
        with suppress(OSError):
            return client.send("GET", "/")
        if server.poll() is not None:
            break
        time.sleep(0.1)
    sys.exit("MinIO did not start")


def main(program, folder, key, secret, region):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    settings = {"ROOT_USER": key, "ROOT_PASSWORD": secret, "SITE_REGION": region, "UPDATE": "off", "BROWSER": "off"}
    environment = {"HOME": folder, "PATH": os.defpath, **{f"MINIO_{name}": it for name, it in settings.items()}}
    command = [program, "server", "--quiet", "--address", f"127.0.0.1:{port}", f"{folder}/data"]
    with subprocess.Popen(command, env=environment, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL) as server:
        try:
            client = Client(port, key, secret, region)
            wait_until_ready(client, server)
            print(port, flush=True)
            for line in sys.stdin:
                arguments = json.loads(line)
                print(json.dumps(getattr(client, arguments.pop("do"))(**arguments) or ""), flush=True)
        finally:
            server.kill()


main(*sys.argv[1:])
