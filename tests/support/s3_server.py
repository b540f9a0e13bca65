"""An S3 server on loopback: moto, in a process of its own. conftest.py has the fixtures."""

import os
import subprocess
import sys
from contextlib import closing, contextmanager
from http.client import HTTPConnection

_SIGNATURE = "AWS4-HMAC-SHA256 Credential=testkey/20240101/us-east-1/s3/aws4_request"
_SERVE = """
import logging, sys
from moto.server import ThreadedMotoServer
logging.disable()
server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
server.start()
print(server.get_host_and_port()[1], flush=True)
sys.stdin.read()
"""


@contextmanager
def moto_server():
    """Its URL. It ends when its input does, so it cannot outlive the tests."""
    command, pipe = [sys.executable, "-c", _SERVE], subprocess.PIPE
    environment = os.environ | client_environment("http://127.0.0.1")
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, env=environment) as server:
        try:
            yield f"http://127.0.0.1:{int(server.stdout.readline())}"
        finally:
            server.kill()


def client_environment(endpoint):
    """What keeps a client on this server, and away from the user's own AWS settings."""
    return {
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_ENDPOINT_URL_S3": endpoint,
        "AWS_ACCESS_KEY_ID": "testkey",
        "AWS_SECRET_ACCESS_KEY": "testsecret",
        "AWS_SESSION_TOKEN": "",
        "no_proxy": "127.0.0.1,localhost",
        "AWS_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    }


def make_bucket(endpoint, name):
    request(endpoint, "PUT", name)
    return f"s3://{name}"


def request(endpoint, method, path, body=None, headers=()):
    """With the path as it is given. moto wants a signature, and does not check it."""
    headers = {
        "Authorization": _SIGNATURE,
        "Content-Type": "application/octet-stream",
        **dict(headers),
    }
    with closing(HTTPConnection(endpoint.removeprefix("http://"))) as connection:
        connection.request(method, f"/{path}", body, headers)
        response = connection.getresponse()
        assert response.status < 300
        return response.headers
