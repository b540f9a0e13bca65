"""Writes Delta tables action by action, for the features that deltalake does not write."""

import json
import uuid
import zlib
from base64 import b85encode
from string import ascii_lowercase as lower
from string import ascii_uppercase as upper
from string import digits
from urllib.parse import quote

import pyarrow as pa
import pyarrow.parquet as pq
from pyroaring import BitMap64

_TO_Z85 = str.maketrans(
    digits + upper + lower + "!#$%&()*+-;<=>?@^_`{|}~",
    digits + lower + upper + ".-:+=^!/*?&<>()[]{}@%$#",
)
_TEXTS = pa.map_(pa.string(), pa.string())
_CHECKPOINT_TYPES = {
    "add": pa.struct({"path": pa.string(), "size": pa.int64(), "partitionValues": _TEXTS}),
    "metaData": pa.struct(
        {"id": pa.string(), "schemaString": pa.string(), "configuration": _TEXTS}
    ),
    "protocol": pa.struct(
        {"minReaderVersion": pa.int32(), "readerFeatures": pa.list_(pa.string())}
    ),
    "sidecar": pa.struct({"path": pa.string()}),
}


def field(name, type, id=None):
    """With an `id`, it is stored under the name `col-ID`."""
    notes = {"delta.columnMapping.id": id, "delta.columnMapping.physicalName": f"col-{id}"}
    return {"name": name, "type": type, "nullable": True, "metadata": notes if id else {}}


def struct(*fields):
    return {"type": "struct", "fields": list(fields)}


def protocol(*features, version=3):
    return {"protocol": {"minReaderVersion": version, "readerFeatures": list(features)}}


def metadata(*fields, partitioned_by=(), mapping=None):
    return {
        "metaData": {
            "id": "table",
            "schemaString": json.dumps(struct(*fields)),
            "partitionColumns": list(partitioned_by),
            "configuration": {"delta.columnMapping.mode": mapping} if mapping else {},
        }
    }


def removal(action):
    return {"remove": action["add"]}


def changed(action, **fields):
    return {"add": action["add"] | fields}


class DeltaFolder:
    def __init__(self, folder):
        self.folder, self.log = folder, folder / "_delta_log"
        self.log.mkdir(parents=True)
        self._next = 0

    def commit(self, *actions):
        path = self.log / f"{self._next:020}.json"
        path.write_text("".join(json.dumps(action) + "\n" for action in actions))
        self._next += 1
        return path

    def file(self, rows, partition=None, stats=None, name=None, **options):
        """Writes a data file, and gives its `add` action."""
        name = name or f"{uuid.uuid4()}.parquet"
        pq.write_table(pa.table(rows), self.folder / name, **options)
        add = {"path": quote(name), "size": (self.folder / name).stat().st_size}
        return {
            "add": add | {"partitionValues": partition or {}, "stats": stats and json.dumps(stats)}
        }

    def without(self, action, rows, storage="u"):
        """The `add` action with a deletion vector: inline, or in a file named by UUID or path."""
        data, name = b"\xd1\xd3\x39\x64" + BitMap64(rows).serialize(), uuid.uuid4()
        vector = {"storageType": storage, "sizeInBytes": len(data), "cardinality": len(rows)}
        if storage == "i":
            return changed(action, deletionVector=vector | {"pathOrInlineDv": _z85(data)})
        path = self.folder / f"ab/deletion_vector_{name}.bin"
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(b"\x01" + len(data).to_bytes(4) + data + zlib.crc32(data).to_bytes(4))
        place = "ab" + _z85(name.bytes) if storage == "u" else path.as_uri()
        return changed(action, deletionVector=vector | {"pathOrInlineDv": place, "offset": 1})

    def checkpoint(self, name, *actions):
        path = self.log / name
        path.parent.mkdir(exist_ok=True)
        if name.endswith(".json"):
            path.write_text("\n".join(map(json.dumps, actions)))
        else:
            pq.write_table(pa.Table.from_pylist(actions, pa.schema(_CHECKPOINT_TYPES)), path)
        return path


def _z85(data):
    return b85encode(data, pad=True).decode().translate(_TO_Z85)
