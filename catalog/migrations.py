"""The metastore's schema. A released migration is never edited: a change is a new one.

Only what is looked up or joined on has a column. The rest of each definition is a JSON document,
to which a new field with a default can be added without a migration.
"""

from __future__ import annotations

APPLICATION_ID = int.from_bytes(b"Warr")

# A log's TIMESTAMP was UTC's clock, and is now the session's. Where the two differ it becomes an
# instant, so that `from_utc_timestamp(ts, zone)` keeps its answer.
_LOG_TIMES_AS_INSTANTS = """UPDATE OR IGNORE {table}
    SET definition = json_set(definition, '{layout}.columns',
        json(replace(json_extract(definition, '{layout}.columns'),
            '"type":"timestamp"', '"type":"timestamp with local time zone"')))
    WHERE json_valid(definition) AND json_extract(definition, '{layout}.serde') = 'warre.LogSerDe'
        AND (time('2025-01-01', 'localtime'), time('2025-07-01', 'localtime'))
            <> ('00:00:00', '00:00:00')"""

MIGRATIONS: tuple[tuple[str, ...], ...] = (
    (
        """CREATE TABLE databases (
            name TEXT PRIMARY KEY,
            location TEXT NOT NULL,
            definition TEXT NOT NULL
        ) WITHOUT ROWID""",
        """INSERT INTO databases
            VALUES ('default', '.', '{"comment": "Default Hive database", "properties": {}}')""",
        """CREATE TABLE tables (
            id TEXT PRIMARY KEY,
            database TEXT NOT NULL REFERENCES databases ON DELETE CASCADE,
            name TEXT NOT NULL,
            session TEXT NOT NULL DEFAULT '',
            location TEXT,
            definition TEXT NOT NULL,
            last_column_id INTEGER NOT NULL,
            revision INTEGER NOT NULL DEFAULT 0,
            UNIQUE (database, name, session)
        )""",
        "CREATE INDEX temporary_tables ON tables (session) WHERE session <> ''",
        """CREATE TABLE layouts (
            id INTEGER PRIMARY KEY,
            table_id TEXT NOT NULL REFERENCES tables ON DELETE CASCADE,
            definition TEXT NOT NULL,
            UNIQUE (table_id, definition)
        )""",
        """CREATE TABLE partitions (
            table_id TEXT NOT NULL REFERENCES tables ON DELETE CASCADE,
            key TEXT NOT NULL,
            location TEXT NOT NULL,
            outside INTEGER NOT NULL,
            layout_id INTEGER NOT NULL,
            PRIMARY KEY (table_id, key)
        ) WITHOUT ROWID""",
        "CREATE INDEX outside_partitions ON partitions (table_id, location) WHERE outside",
        """CREATE TABLE tombstones (
            table_id TEXT NOT NULL REFERENCES tables ON DELETE CASCADE,
            key TEXT NOT NULL,
            location TEXT NOT NULL,
            PRIMARY KEY (table_id, key, location)
        ) WITHOUT ROWID""",
        """CREATE TABLE statistics (
            table_id TEXT NOT NULL REFERENCES tables ON DELETE CASCADE,
            key TEXT NOT NULL,
            definition TEXT NOT NULL,
            PRIMARY KEY (table_id, key)
        ) WITHOUT ROWID""",
        """CREATE TABLE written_files (
            table_id TEXT NOT NULL,
            name BLOB NOT NULL,
            size INTEGER NOT NULL,
            modified_ns INTEGER NOT NULL,
            PRIMARY KEY (table_id, name, size, modified_ns)
        ) WITHOUT ROWID""",
        """CREATE TABLE journal (
            id TEXT PRIMARY KEY,
            owner TEXT NOT NULL,
            locks TEXT NOT NULL,
            moves TEXT NOT NULL
        )""",
        """CREATE TABLE trash (
            id TEXT PRIMARY KEY,
            commit_id TEXT NOT NULL,
            retired_ns INTEGER NOT NULL,
            reason TEXT NOT NULL,
            snapshot TEXT,
            expires_ns INTEGER NOT NULL,
            size_limit INTEGER NOT NULL,
            effects TEXT NOT NULL
        )""",
        "CREATE INDEX trash_by_age ON trash (retired_ns)",
        """CREATE TABLE trash_bins (
            folder TEXT PRIMARY KEY,
            trash_id TEXT NOT NULL REFERENCES trash,
            origin TEXT NOT NULL,
            disposal TEXT NOT NULL,
            size INTEGER NOT NULL
        ) WITHOUT ROWID""",
        "CREATE INDEX bins_by_entry ON trash_bins (trash_id)",
        """CREATE TABLE functions (
            id TEXT PRIMARY KEY,
            database TEXT NOT NULL REFERENCES databases ON DELETE CASCADE,
            name TEXT NOT NULL,
            definition TEXT NOT NULL,
            UNIQUE (database, name)
        )""",
        """CREATE TABLE function_files (
            function_id TEXT NOT NULL REFERENCES functions ON DELETE CASCADE,
            path TEXT NOT NULL,
            content BLOB NOT NULL,
            PRIMARY KEY (function_id, path)
        )""",
    ),
    (  # The trash has an entry for each INSERT, and knows what followed each entry.
        "ALTER TABLE trash ADD COLUMN table_id TEXT",
        "ALTER TABLE trash ADD COLUMN followed_by INTEGER NOT NULL DEFAULT 0",
        """UPDATE trash SET table_id = json_extract(snapshot, '$.id'), followed_by = 1
            WHERE json_valid(snapshot)""",
        "CREATE INDEX trash_by_table ON trash (table_id)",
        "CREATE INDEX trash_by_expiry ON trash (expires_ns)",
        _LOG_TIMES_AS_INSTANTS.format(table="tables", layout="$.layout"),
        _LOG_TIMES_AS_INSTANTS.format(table="layouts", layout="$"),
        """CREATE TABLE checksums (
            folder BLOB NOT NULL,
            name BLOB NOT NULL,
            table_id TEXT NOT NULL,
            size INTEGER NOT NULL,
            modified_ns INTEGER NOT NULL,
            digests BLOB NOT NULL,
            PRIMARY KEY (folder, name)
        )""",
        "CREATE INDEX checksums_by_table ON checksums (table_id)",
        """CREATE TABLE warehouse (
            id TEXT NOT NULL,
            home BLOB NOT NULL,
            inode TEXT NOT NULL,
            is_backup INTEGER NOT NULL
        )""",
        "INSERT INTO warehouse VALUES (lower(hex(randomblob(16))), '', '', 0)",
        "CREATE TABLE borrowed_folders (folder BLOB PRIMARY KEY, original BLOB NOT NULL)",
        """CREATE TABLE schedules (
            id TEXT PRIMARY KEY,
            name TEXT NOT NULL UNIQUE,
            owner TEXT,
            next_at BIGINT,
            definition TEXT NOT NULL
        )""",
        """CREATE TABLE schedule_runs (
            id TEXT PRIMARY KEY,
            schedule_id TEXT NOT NULL REFERENCES schedules ON DELETE CASCADE,
            scheduled_at BIGINT NOT NULL,
            cause TEXT NOT NULL,
            state TEXT NOT NULL,
            attempts INTEGER NOT NULL,
            scheduler TEXT,
            started_at DOUBLE PRECISION,
            committed_at DOUBLE PRECISION,
            ended_at DOUBLE PRECISION,
            error TEXT,
            warnings TEXT
        )""",
        "CREATE INDEX runs_by_schedule ON schedule_runs (schedule_id, started_at)",
        "CREATE INDEX runs_by_state ON schedule_runs (state, schedule_id, scheduled_at)",
        """CREATE TABLE saved_queries (
            owner TEXT NOT NULL,
            name TEXT NOT NULL,
            text BLOB NOT NULL,
            PRIMARY KEY (owner, name)
        )""",
        """CREATE TABLE past_queries (
            id TEXT PRIMARY KEY,
            owner TEXT NOT NULL,
            submitted_at DOUBLE PRECISION NOT NULL,
            definition TEXT NOT NULL
        )""",
        "CREATE INDEX past_queries_by_owner ON past_queries (owner, submitted_at)",
    ),
    (
        """CREATE TABLE attachments (
            name TEXT PRIMARY KEY,
            url TEXT NOT NULL,
            properties TEXT NOT NULL
        )""",
        "CREATE TABLE users (name TEXT PRIMARY KEY)",
        "CREATE TABLE roles (name TEXT PRIMARY KEY)",
        """CREATE TABLE role_members (
            member_kind TEXT NOT NULL,
            member TEXT NOT NULL,
            role TEXT NOT NULL,
            may_grant INTEGER NOT NULL,
            grantor TEXT NOT NULL,
            granted_ms INTEGER NOT NULL,
            PRIMARY KEY (member_kind, member, role)
        )""",
        """CREATE TABLE grants (
            database TEXT NOT NULL,
            table_key TEXT NOT NULL,
            column_key TEXT NOT NULL,
            grantee_kind TEXT NOT NULL,
            grantee TEXT NOT NULL,
            privilege TEXT NOT NULL,
            grantor TEXT NOT NULL,
            may_grant INTEGER NOT NULL,
            is_passed_on INTEGER NOT NULL,
            granted_ms INTEGER NOT NULL,
            PRIMARY KEY (database, table_key, column_key, grantee_kind, grantee, privilege, grantor)
        )""",
        "CREATE INDEX grants_by_grantee ON grants (grantee_kind, grantee)",
        "DROP INDEX outside_partitions",  # PostgreSQL takes no number for a condition
        "CREATE INDEX outside_partitions ON partitions (table_id, location) WHERE outside = 1",
        """CREATE TABLE links (
            parent TEXT NOT NULL,
            name TEXT NOT NULL,
            url TEXT NOT NULL,
            PRIMARY KEY (parent, name)
        )""",
        "CREATE TABLE fenced_paths (url TEXT PRIMARY KEY)",
    ),
)
