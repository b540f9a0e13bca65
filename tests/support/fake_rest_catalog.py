"""As much of an Iceberg REST catalog as Warre uses, on loopback and in this process."""

import json
import threading
import uuid
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urlsplit

from pyiceberg.catalog.rest import CreateTableRequest
from pyiceberg.exceptions import CommitFailedException
from pyiceberg.schema import Schema
from pyiceberg.table import CommitTableRequest
from pyiceberg.table.metadata import TableMetadataV1, new_table_metadata
from pyiceberg.table.update import update_table_metadata


class FakeRestCatalog:
    """With a `token`, it asks for that. `before_commit` runs once, as a rival would."""

    def __init__(self, folder):
        self.url = self.token = self.before_commit = None
        self.namespaces, self.tables, self.views = {}, {}, {}
        self._folder = folder

    def answer(self, method, path, body):
        match method, path:
            case "GET", ["config"]:
                return {"defaults": {}, "overrides": {"view-endpoints-supported": "true"}}
            case "GET", ["namespaces"]:
                return {"namespaces": [[name] for name in self.namespaces]}
            case "POST", ["namespaces"]:
                self.namespaces[body["namespace"][0]] = body["properties"]
                return body
            case "GET", ["namespaces", name]:
                return {"namespace": [name], "properties": self.namespaces[name]}
            case "DELETE", ["namespaces", name]:
                return self.namespaces.pop(name)
            case "GET", ["namespaces", name, "tables" | "views" as kind]:
                names = [own for space, own in getattr(self, kind) if space == name]
                return {"identifiers": [{"namespace": [name], "name": own} for own in names]}
            case "GET", ["namespaces", name, "views", view]:
                return {"metadata-location": "", "metadata": self.views[name, view]}
            case "POST", ["namespaces", name, "tables"]:
                return self._create(name, CreateTableRequest(**{"location": None} | body))
            case "GET", ["namespaces", name, "tables", table]:
                return _described(*self.tables[name, table])
            case "POST", ["namespaces", name, "tables", table]:
                return self._commit((name, table), CommitTableRequest(**body))
            case "DELETE", ["namespaces", name, "tables", table]:
                return _described(*self.tables.pop((name, table)))
            case "POST", ["tables", "rename"]:
                old, new = ((*body[k]["namespace"], body[k]["name"]) for k in body)
                self.tables[new] = self.tables.pop(old)
                return {}
        raise KeyError(path)

    def _create(self, namespace, request):
        location = request.location or f"{self._folder}/{request.name}-{uuid.uuid4().hex[:8]}"
        parts = request.table_schema, request.partition_spec, request.write_order
        metadata = new_table_metadata(*parts, location, request.properties)
        if request.stage_create:
            return _described(metadata, None)
        return self._save((namespace, request.name), metadata)

    def _commit(self, name, request):
        if rival := self.before_commit:
            self.before_commit = None
            rival()
        metadata, _ = self.tables.get(name, (None, None))
        for requirement in request.requirements:
            requirement.validate(metadata)
        blank = TableMetadataV1.model_construct(location="", last_column_id=-1, schema=Schema())
        return self._save(name, update_table_metadata(metadata or blank, request.updates, True))

    def _save(self, name, metadata):
        path = Path(metadata.location, "metadata", f"00000-{uuid.uuid4()}.metadata.json")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(metadata.model_dump_json())
        self.tables[name] = metadata, str(path)
        return _described(metadata, str(path))


def _described(metadata, path):
    return {"metadata-location": path, "metadata": json.loads(metadata.model_dump_json())}


class _Handler(BaseHTTPRequestHandler):
    def respond(self):
        catalog, given = self.server.catalog, self.headers["Authorization"]
        text = self.rfile.read(int(self.headers["Content-Length"] or 0))
        path = list(map(unquote, urlsplit(self.path).path.split("/")[2:]))
        try:
            if catalog.token and given != f"Bearer {catalog.token}":
                raise PermissionError(f"not signed in by {given}")
            status, answer = 200, catalog.answer(self.command, path, text and json.loads(text))
        except (KeyError, PermissionError, CommitFailedException) as error:
            status = {KeyError: 404, PermissionError: 401, CommitFailedException: 409}[type(error)]
            answer = {"error": {"message": str(error), "type": "Refused", "code": status}}
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    do_GET = do_POST = do_DELETE = respond  # noqa: N815

    def log_message(self, *_):
        pass


@contextmanager
def fake_rest_catalog(folder):
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        catalog = server.catalog = FakeRestCatalog(folder)
        catalog.url = f"http://127.0.0.1:{server.server_address[1]}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield catalog
        finally:
            server.shutdown()
