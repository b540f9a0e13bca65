"""Hadoop's codecs and SequenceFiles, and the folders of table formats."""

import bz2
import gzip
import struct
import zlib

import cramjam
import polars as pl
import pytest

import warre

TEXT = b"".join(b"line %d\n" % n for n in range(3000))
VALUES = [b"1\x01two\nlines\r\n", b"2\x01\\N", b"3\x01" + b"\0long" * 60]
ROWS = [(1, "two\nlines\r\n"), (2, None), (3, "\0long" * 60)]
SYNC = bytes(range(16))


def hadoop_blocks(compress, data):
    """Each block has several chunks, as when a program hands Hadoop much at once."""
    framed = b""
    for start in range(0, len(data), 10_000):
        block = data[start : start + 10_000]
        chunks = (bytes(compress(block[at : at + 4000])) for at in range(0, len(block), 4000))
        framed += len(block).to_bytes(4) + b"".join(len(c).to_bytes(4) + c for c in chunks)
    return framed + bytes(4)


def snappy(data):
    return hadoop_blocks(cramjam.snappy.compress_raw, data)


def lz4(data):
    return hadoop_blocks(lambda part: cramjam.lz4.compress_block(part, store_size=False), data)


CODECS = {"Default": zlib.compress, "Gzip": gzip.compress, "BZip2": bz2.compress}
CODECS |= {"Snappy": snappy, "Lz4": lz4, "ZStandard": lambda d: bytes(cramjam.zstd.compress(d))}
COMPRESSED = {
    "hadoop.snappy": snappy(TEXT),
    "hadoop.lz4": lz4(TEXT),
    "framed.snappy": bytes(cramjam.snappy.compress(TEXT)),
    "framed.lz4": bytes(cramjam.lz4.compress(TEXT)),
}


def number(value):
    return bytes([value]) if value < 128 else b"\x8e" + value.to_bytes(2)


def text(data):
    return number(len(data)) + data


def sequence_file(codec=None, in_blocks=False, value_class=b"Text"):
    pack = CODECS.get(codec, bytes)
    data = b"SEQ\x06" + text(b"org.apache.hadoop.io.LongWritable")
    data += text(b"org.apache.hadoop.io." + value_class) + bytes([bool(codec), in_blocks])
    data += text(f"org.apache.hadoop.io.compress.{codec}Codec".encode()) if codec else b""
    data += (1).to_bytes(4) + text(b"name") + text(b"value") + SYNC
    values = [text(v) if value_class == b"Text" else len(v).to_bytes(4) + v for v in VALUES]
    if in_blocks:
        parts = b"\x08" * 3, bytes(24), b"".join(number(len(v)) for v in values), b"".join(values)
        return data + b"\xff" * 4 + SYNC + b"\x03" + b"".join(text(pack(part)) for part in parts)
    for value in map(pack, values):
        data += b"\xff" * 4 + SYNC + struct.pack(">iiq", 8 + len(value), 8, 0) + value
    return data


def select(con, path, data, definition):
    path.write_bytes(data)
    con.execute(f"CREATE EXTERNAL TABLE t {definition} LOCATION '{path}'")
    return con.execute("SELECT * FROM t").fetchall()


@pytest.mark.parametrize("name", COMPRESSED)
def test_snappy_and_lz4_text(con, tmp_path, name):
    rows = select(con, tmp_path / name, COMPRESSED[name], "(s STRING)")
    assert rows == [(line,) for line in TEXT.decode().splitlines()]


@pytest.mark.parametrize("name", COMPRESSED)
def test_compressed_text_that_is_cut_short_is_named(con, tmp_path, name):
    with pytest.raises(warre.OperationalError, match=name):
        select(con, tmp_path / name, COMPRESSED[name][:-20], "(s STRING)")


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"value_class": b"BytesWritable"},
        {"codec": "Default"},
        *({"codec": codec, "in_blocks": True} for codec in CODECS),
    ],
    ids=str,
)
def test_a_sequence_file_keeps_line_breaks_in_its_values(con, tmp_path, options):
    definition = "(n INT, s STRING) STORED AS SEQUENCEFILE"
    assert select(con, tmp_path / "f", sequence_file(**options), definition) == ROWS


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (sequence_file()[:-5], "cut short"),
        (sequence_file().replace(SYNC, bytes(16), 1), "sync marker"),
        (sequence_file(value_class=b"IntWritable"), "values are org.apache.hadoop.io.IntWritable"),
        (sequence_file("Lzo"), "compressed by org.apache.hadoop.io.compress.LzoCodec"),
        (TEXT, "not a SequenceFile"),
    ],
    ids=["cut", "sync", "class", "codec", "text"],
)
def test_a_sequence_file_that_cannot_be_read_is_named(con, tmp_path, data, message):
    with pytest.raises(warre.Error, match=f"bad_file.*{message}"):
        select(con, tmp_path / "bad_file", data, "(n INT, s STRING) STORED AS SEQUENCEFILE")


def test_a_written_sequence_file_reads_back(con):
    con.execute("CREATE TABLE t (n INT, s STRING) STORED AS SEQUENCEFILE")
    con.execute("INSERT INTO t VALUES (1, repeat('é', 200)), (2, NULL), (3, '')")
    con.execute("UPDATE t SET n = 4 WHERE n = 3")
    assert con.execute("SELECT * FROM t").fetchall() == [(1, "é" * 200), (2, None), (4, "")]


@pytest.mark.parametrize(
    ("log", "below", "name"),
    [
        ("_delta_log/00000000000000000000.json", "", "a Delta Lake"),
        ("_delta_log/00000000000000000000.json", "/data/day=1", "a Delta Lake"),
        (".hoodie/hoodie.properties", "", "a Hudi"),
        ("metadata/v1.metadata.json", "", "an Iceberg"),
        ("metadata/v1.metadata.json", "/data", "an Iceberg"),
        ("metadata/v1.metadata.json", "/data/*/*.parquet", "an Iceberg"),
        ("metadata/notes.txt", "/data", None),
    ],
)
def test_a_table_formats_folder_is_not_read_as_plain_files(con, tmp_path, log, below, name):
    root = tmp_path / "lake"
    (root / log).parent.mkdir(parents=True)
    (root / log).write_text("{}")
    pl.DataFrame({"n": [1]}).write_parquet(root / "data/day=1/f.parquet", mkdir=True)
    con.execute(f"CREATE EXTERNAL TABLE t (n INT) STORED AS PARQUET LOCATION '{root}{below}'")
    if name is None:
        assert con.execute("SELECT n FROM t").fetchall() == [(1,)]
        return
    with pytest.raises(warre.Error, match=f"lake holds {name} table"):
        con.execute("SELECT count(*) FROM t").fetchall()
