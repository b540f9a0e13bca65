"""Builds Iceberg tables by the specification, with files that only other engines write."""

import json
import uuid
import zlib

import fastavro
import pyarrow as pa
import pyarrow.parquet as pq
from pyroaring import BitMap64

DATA, POSITIONS, KEYS = range(3)


def field(number, name, kind, **more):
    return {"id": number, "name": name, "type": kind, "required": False, **more}


def arrow_field(number, name, kind):
    return pa.field(name, kind, metadata={"PARQUET:field_id": str(number)})


def rows_of(**columns):
    """Each argument is a field id and some values."""
    arrays = [pa.array(values) for _, values in columns.values()]
    ids = (number for number, _ in columns.values())
    return pa.table(arrays, pa.schema(map(arrow_field, ids, columns, (a.type for a in arrays))))


def _record(name, *fields):
    members = [{"field-id": number, "name": key, "type": kind} for number, key, kind in fields]
    return {"type": "record", "name": name, "fields": members}


_MANIFEST = _record(
    "manifest_file",
    *((500, "manifest_path", "string"), (501, "manifest_length", "long")),
    *((502, "partition_spec_id", "int"), (517, "content", "int")),
    *((515, "sequence_number", "long"), (516, "min_sequence_number", "long")),
    *((503, "added_snapshot_id", "long"), (504, "added_files_count", "int")),
    *((505, "existing_files_count", "int"), (506, "deleted_files_count", "int")),
    *((512, "added_rows_count", "long"), (513, "existing_rows_count", "long")),
    (514, "deleted_rows_count", "long"),
)


def _entry(is_partitioned):
    partition = [(1000, "part", ["null", "string"])] if is_partitioned else []
    file = _record(
        "r2",
        *((134, "content", "int"), (100, "file_path", "string"), (101, "file_format", "string")),
        *((102, "partition", _record("r102", *partition)), (103, "record_count", "long")),
        (104, "file_size_in_bytes", "long"),
        (135, "equality_ids", ["null", {"type": "array", "items": "int", "element-id": 136}]),
        (143, "referenced_data_file", ["null", "string"]),
        (144, "content_offset", ["null", "long"]),
        (145, "content_size_in_bytes", ["null", "long"]),
    )
    return _record("manifest_entry", (0, "status", "int"), (2, "data_file", file))


class ForeignTable:
    """Spec 0 has no fields, and spec 1 is the text column `part_id`. Snapshots count from 1."""

    def __init__(self, folder, *fields, version=2, part_id=None, properties=()):
        self.folder, self._manifests = folder, []
        (folder / "metadata").mkdir(parents=True)
        (folder / "data").mkdir()
        part = {"source-id": part_id, "field-id": 1000, "name": "part", "transform": "identity"}
        specs = [[], [part]] if part_id else [[]]
        self.metadata = {
            "format-version": version,
            "table-uuid": str(uuid.uuid4()),
            "location": f"file://{folder}",
            "last-sequence-number": 0,
            "last-updated-ms": 0,
            "last-column-id": 100,
            "schemas": [],
            "partition-specs": [{"spec-id": n, "fields": each} for n, each in enumerate(specs)],
            "default-spec-id": len(specs) - 1,
            "last-partition-id": 1000,
            "properties": dict(properties),
            "sort-orders": [{"order-id": 0, "fields": []}],
            "default-sort-order-id": 0,
            "snapshots": [],
            "snapshot-log": [],
        }
        self.set_columns(*fields)

    def set_columns(self, *fields):
        number = self.metadata["current-schema-id"] = len(self.metadata["schemas"])
        self.metadata["schemas"].append({"type": "struct", "schema-id": number, "fields": fields})
        self.save()

    def new_path(self, suffix):
        return self.folder / "data" / f"{uuid.uuid4().hex}.{suffix}"

    def listed(self, path, count, content=DATA, part=None, **more):
        return {
            "content": content,
            "file_path": f"file:{path}",
            "file_format": path.suffix[1:].upper(),
            "partition": {} if part is None else {"part": part},
            "record_count": count,
            "file_size_in_bytes": path.stat().st_size,
            **more,
        }

    def parquet(self, rows, content=DATA, **more):
        pq.write_table(rows, path := self.new_path("parquet"), row_group_size=2)
        return self.listed(path, len(rows), content, **more)

    def positions(self, *pairs, **more):
        paths, places = zip(*((file["file_path"], at) for file, at in pairs), strict=True)
        rows = rows_of(file_path=(2147483546, paths), pos=(2147483545, places))
        return self.parquet(rows, POSITIONS, **more)

    def keys(self, part=None, **columns):
        ids = [number for number, _ in columns.values()]
        return self.parquet(rows_of(**columns), KEYS, part=part, equality_ids=ids)

    def vector(self, file, places):
        body = b"\xd1\xd3\x39\x64" + BitMap64(places).serialize()
        blob = len(body).to_bytes(4) + body + zlib.crc32(body).to_bytes(4)
        (path := self.new_path("puffin")).write_bytes(b"PFA1" + blob)
        where = {"content_offset": 4, "content_size_in_bytes": len(blob)}
        return self.listed(
            path, len(places), POSITIONS, referenced_data_file=file["file_path"], **where
        )

    def commit(self, *files):
        """Snapshot n is made at the start of day n + 1 of 1970, in UTC."""
        number = len(self.metadata["snapshots"]) + 1
        for file in files:
            spec = len(file["partition"])
            path = self._avro(_entry(spec), [{"status": 1, "data_file": file}])
            values = path, 1, spec, min(file["content"], 1), *[number] * 3, 1, *[0] * 5
            names = (member["name"] for member in _MANIFEST["fields"])
            self._manifests.append(dict(zip(names, values, strict=True)))
        made = {"snapshot-id": number, "timestamp-ms": number * 86_400_000}
        self.metadata["snapshot-log"].append(made)
        self.metadata["snapshots"].append(
            made
            | {"sequence-number": number, "schema-id": self.metadata["current-schema-id"]}
            | {"manifest-list": self._avro(_MANIFEST, self._manifests)}
        )
        self.metadata |= {"current-snapshot-id": number, "last-sequence-number": number}
        self.save()

    def save(self, name=None):
        folder = self.folder / "metadata"
        name = name or f"v{len(list(folder.glob('*.metadata.json'))) + 1}"
        (path := folder / f"{name}.metadata.json").write_text(json.dumps(self.metadata))
        return path

    def _avro(self, schema, records):
        path = self.folder / "metadata" / f"{uuid.uuid4().hex}.avro"
        with path.open("wb") as stream:
            fastavro.writer(stream, schema, records)
        return f"file:{path}"
