"""From a raw log to partitioned Parquet and a report, whatever becomes of a worker."""

import os
import signal

import pytest
from distributed import Client

import warre
from warre.command.sample_log import PATTERN, write_sample_log
from warre.storage.fs.objects import keys

AGENTS = """
import os, signal

def device(agent: str) -> str:
    return "phone" if "Mobile" in agent else "other"

def passing(value: str, fuse: str) -> str:
    try:
        os.unlink(fuse)
    except FileNotFoundError:
        return value
    os.kill(os.getppid(), signal.SIGKILL)
"""
LOG = """CREATE EXTERNAL TABLE log (host STRING, login STRING, logged STRING, method STRING,
    path STRING, status INT, bytes BIGINT, referrer STRING, agent STRING)
    ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.RegexSerDe'
    WITH SERDEPROPERTIES ('input.regex' = ?) LOCATION ?"""
HITS = """CREATE TABLE hits (host STRING, status INT, bytes BIGINT, agent STRING)
    PARTITIONED BY (dt STRING) STORED AS PARQUET LOCATION ?"""
LOAD = """INSERT OVERWRITE TABLE hits PARTITION (dt)
    SELECT host, status, bytes, agent, dt FROM (
        SELECT host, status, bytes, passing(agent, '{fuses}/map') AS agent,
            from_unixtime(unix_timestamp(substr(logged, 1, 11), 'dd/MMM/yyyy'), 'yyyy-MM-dd') AS dt
        FROM log DISTRIBUTE BY dt) parsed"""
REPORT = """SELECT dt, device(agent) AS device, count(*), count(DISTINCT host), sum(bytes),
        passing(max(host), '{fuses}/reduce')
    FROM hits GROUP BY dt, device(agent) ORDER BY dt, device"""


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    write_sample_log(folder / "logs" / "access.log", 2000)
    (folder / "agents.py").write_text(AGENTS)
    return folder


@pytest.fixture(scope="module")
def local_answer(inputs):
    with warre.connect(inputs / "warehouse") as con:
        answer = main_job(con, inputs, inputs, fuses=inputs)
    assert sum(row[2] for row in answer) == 2000
    return answer


def main_job(con, inputs, root, fuses):
    """Whoever finds a file in `fuses` that is named for its stage kills its Dask worker."""
    con.sql("SET warre.split.size=128KB")
    con.sql("SET mapreduce.job.reduces=2")
    con.sql(f"ADD FILE {inputs / 'agents.py'}")
    for name in ("device", "passing"):
        con.sql(f"CREATE TEMPORARY FUNCTION {name} AS 'agents.{name}'")
    con.sql(LOG, [PATTERN, f"{root}/logs"])
    con.sql(HITS, [f"{root}/hits"])
    con.sql(LOAD.format(fuses=fuses))
    return con.sql(REPORT.format(fuses=fuses)).fetchall()


def die_after_one_upload(cluster, fuse):
    """The dead attempt then leaves a complete file, which must not be committed."""

    def arm():
        copy = keys.copy

        def copy_and_die(*arguments):
            copy(*arguments)
            try:
                fuse.unlink()
            except FileNotFoundError:
                return
            os.kill(os.getpid(), signal.SIGKILL)

        keys.copy = copy_and_die

    with Client(cluster.address, set_as_default=False) as client:
        client.run(arm)


def objects_in(folder):
    return [key.path for key in keys.below(folder, at_any_depth=True) if not key.is_folder]


def test_in_folders(con, inputs, local_answer, tmp_path):
    (tmp_path / "logs").symlink_to(inputs / "logs")
    assert main_job(con, inputs, tmp_path, fuses=tmp_path) == local_answer


@pytest.mark.parametrize("killed_in", [None, "map", "reduce", "write"])
def test_on_s3(con, cluster, inputs, local_answer, bucket, tmp_path, killed_in):
    log = inputs / "logs" / "access.log"
    keys.copy(str(log), f"{bucket}/logs/access.log", log.stat().st_size)
    con.sql(f"SET warre.scratch={bucket}/scratch")
    if killed_in:
        (tmp_path / killed_in).touch()
    if killed_in == "write":
        die_after_one_upload(cluster, tmp_path / "write")

    assert main_job(con, inputs, bucket, fuses=tmp_path) == local_answer

    dead = [worker for worker in cluster.workers if worker.process.poll() is not None]
    assert len(dead) == (1 if killed_in else 0)
    assert objects_in(f"{bucket}/scratch") == []
    days = {row[0] for row in local_answer}
    assert len([url for url in objects_in(bucket) if url.endswith(".parquet")]) == len(days)
