import pytest

import warre
from warre.core.masking import masked
from warre.credentials import masked_script, masked_start

WITH_SECRETS = [
    "SET fs.s3a.secret.key = <hunter2 and; more>",
    "-- it's mine\nset hivevar:db_password=<O'hunter2>",
    "SET hivevar:key=<'hunter2'>",
    "SET my.url=postgresql://ada:<hunter2>@host/db",
    "ATTACH 'postgresql://ada:<hun@ter 2>@host:5432/db' AS pg",
    "CREATE TABLE t LOCATION 's3a://id:<hun/ter2>@bucket/x'",
    "IMPORT FROM 'postgresql://host/db?user=me&password=<hunter2>&ssl=1'",
    "SELECT * FROM 'https://x.blob.core.windows.net/a?sv=1&sig=<hunter2>'",
    "ALTER TABLE t SET TBLPROPERTIES ('dbcp.password' = '<hunter 2>', 'comment' = 'kept')",
    'ALTER TABLE t SET SERDEPROPERTIES ("fs.azure.account.key.me"="<hun\\"ter2>")',
    "ALTER TABLE t SET TBLPROPERTIES ('user'='ada, 'password'='<hunter2>')",
    "ALTER TABLE t SET TBLPROPERTIES ('token' = /* new */ '<hun''ter>' '<2>')",
    "SELECT map('api_key', '<hunter2>', 'n', 'kept'), '{\"password\": \"<hunter2>\"}'",
    "SELECT aes_encrypt(concat(a, 'kept'), '<hunter2>'), 'kept'",
    "SELECT AES_DECRYPT(aes_encrypt(a, '<hunter1>'), unhex('<hunter2>')) FROM t WHERE b = 'kept'",
    "SELECT hmac_sha256(to_utf8('kept'), to_utf8('<hunter2>'))",
    "SELECT aes_encrypt(a, '<hunter2>",
    "UPDATE users SET password = '<hunter2>', pin_secret = <1234> WHERE name = 'kept'",
    "CREATE USER ada IDENTIFIED BY '<hunter2>'",
    "SELECT 1 -- SET password = <hunter2>",
    "SELECT TRANSFORM(a) USING 'curl -u ada:<hunter2> x' FROM t",
]


@pytest.mark.parametrize("marked", WITH_SECRETS)
def test_a_secret_is_masked_and_the_rest_is_kept(marked):
    pieces = marked.replace(">", "<").split("<")
    expected = "".join("***" if at % 2 else piece for at, piece in enumerate(pieces))
    assert masked("".join(pieces)) == expected


@pytest.mark.parametrize(
    "statement",
    [
        "SELECT token, 'a' FROM a JOIN b ON a.key=b.key WHERE key = 'b' GROUP BY token",
        "SELECT 'http://host:80/reset-password?to=ada@example.com', 'http://host:80', 'a@b'",
        "SELECT passenger_count = 1, get_json_object(a, '$.token'), 'b' FROM trips",
        "SELECT 1 FROM t WHERE token_count = 5000 AND max_tokens = 1000 AND a IN ('token', 'b')",
        "SET hive.exec.dynamic.partition.mode=nonstrict",
    ],
)
def test_other_statements_are_kept(statement):
    assert masked(statement) == statement


@pytest.mark.parametrize(
    "statement",
    [
        "/* password=' */ DROP TABLE t /* ' */",
        "/*://a:*/DROP TABLE t--@",
        "/*password=*/DROP TABLE t",
        "/* aes_encrypt(a, */ DROP TABLE t",
        "-- ; SET password=\nDROP TABLE t",
    ],
)
def test_looking_secret_hides_no_code(statement):
    assert "DROP TABLE t" in masked(statement)


def test_each_statement_of_a_script_is_masked_by_itself():
    script = "SET who=O'Brien;\nSET password = hunter 2;\nSELECT 1; -- token=hunter2"
    assert masked_script(script) == "SET who=O'Brien;\nSET password = ***;\nSELECT 1; -- token=***"


def test_a_cut_leaves_no_half_of_a_password():
    assert "hun" not in masked_start("SELECT 'ftp://ada:hunter2@host'", 22)


@pytest.mark.parametrize(
    "script",
    [
        "SELECT aes_encrypt(oops, 'hunter2hunter2xx')",
        "SELECT aes_encrypt('a', 'b' 'hunter2' oops)",
        "CREATE TABLE t (n INT) TBLPROPERTIES ('password' 'hunter2')",
        "SELECT * FROM 'ftp://ada:hunter2@127.0.0.1/x'",
        "SET hivevar:password=hunter2; SELECT oops, '${password}'",
        "SET hivevar:password=hunter2; SELECT ${hivevar:password}",
        "SET hivevar:token=hunter2; SET hivevar:a=${token}; SELECT DATE '${token}'",
        "SET hivevar:k=hunter2; SELECT aes_encrypt(oops, '${k}')",
    ],
)
def test_a_failure_shows_no_secret(con, script):
    with pytest.raises(warre.Error) as failure:
        con.sql(script).fetchall()
    assert "hunter2" not in str(failure.value)


def test_the_caret_still_points_at_the_mistake(con):
    with pytest.raises(warre.Error) as failure:
        con.sql("SELECT aes_encrypt('a', 'hunter2hunter2xx'), oops")
    *_, text, caret = str(failure.value).splitlines()
    assert text[len(caret) - 1 :] == "oops"
