"""A temporary view belongs to one session."""

from contextlib import closing

import warre


def test_only_its_session_sees_a_temporary_view(tmp_path):
    with closing(warre.connect(tmp_path)) as owner:
        owner.execute("CREATE TEMP VIEW v AS SELECT 1 AS n")
        with closing(warre.connect(tmp_path)) as other:
            assert other.execute("SHOW VIEWS").fetchall() == []
            other.execute("CREATE VIEW v AS SELECT 2 AS n")
            assert other.execute("SELECT n FROM v").fetchall() == [(2,)]
        assert owner.execute("SELECT n FROM v").fetchall() == [(1,)]
    with closing(warre.connect(tmp_path)) as later:
        assert later.execute("SELECT n FROM v").fetchall() == [(2,)]
