import shutil
import subprocess

import pytest

from support import storage_kit as kit
from warre.command.check import run_check


@pytest.fixture
def root(con, tmp_path):
    con.sql(
        """CREATE TABLE t (n INT) PARTITIONED BY (p INT);
        INSERT INTO t VALUES (1, 1), (2, 2), (3, 3);
        INSERT INTO t VALUES (4, 1);
        ALTER TABLE t PARTITION (p = 1) CONCATENATE;
        ALTER TABLE t PARTITION (p = 3) RENAME TO PARTITION (p = 4);
        CREATE VIEW v AS SELECT * FROM t;
        CREATE TABLE u AS SELECT 1 AS n"""
    )
    return tmp_path / "warehouse"


def only(folder):
    (path,) = folder.iterdir()
    return path


DAMAGE = {
    "u is missing": lambda root: shutil.rmtree(root / "u"),
    "the partition folder": lambda root: shutil.rmtree(root / "t/p=2"),
    "is damaged: it has 9 bytes": lambda root: only(root / "u").write_text("cut short"),
    "p=9 is not a partition yet": lambda root: kit.lay_out(root, {"t/p=9/f": ""}),
    r"a\n\udcff is in no partition": lambda root: kit.lay_out(root, {"t/a\n\udcff": ""}),
    "PURGE TRASH": lambda root: shutil.rmtree(only(root / ".warre/trash")),
    "is in no entry": lambda root: (root / ".warre/trash/unknown").mkdir(),
}


@pytest.mark.parametrize("text", DAMAGE)
def test_damage_is_named(root, capsys, text):
    assert run_check(root)
    DAMAGE[text](root)
    assert not run_check(root)
    assert text in capsys.readouterr().out


def test_the_remedies_work(con, root):
    only(root / "u").unlink()
    shutil.rmtree(root / "t/p=2")
    shutil.rmtree(only(root / ".warre/trash"))
    with pytest.warns(match="goes on without the missing file"):
        con.sql("MSCK REPAIR TABLE t SYNC PARTITIONS; MSCK REPAIR TABLE u SYNC PARTITIONS")
    assert not run_check(root)
    con.execute("PURGE TRASH ALL")
    assert run_check(root)


def test_exit_codes(root, command, tmp_path):
    def check(*options):
        return subprocess.run([command, "check", *options], capture_output=True, text=True)

    assert check().returncode == 0
    only(root / "u").unlink()
    failed = check()
    assert (failed.returncode, failed.stdout.splitlines()[-1]) == (1, "1 problem(s) found")
    assert "no warehouse to check" in check("--warehouse", "typo").stderr
    assert not (tmp_path / "typo").exists()
