-- settings: default only

SET hivevar:stage=test;
SET hivevar:path_test=/logs;
SET day = 2024-01-31;
SET hiveconf:next=${later};
SET later=soon;

SELECT '${stage} ${hivevar:stage} ${day} ${hiveconf:day} ${path_${stage}} ${next}';
--| test test 2024-01-31 2024-01-31 /logs soon

SELECT '${env:TZ}';
--| America/Los_Angeles

SELECT '${jndi:ldap://x/a}' LIKE '%${jndi:%}%', '${%}';
--| true	${%}

SELECT '${unknown}';
-- error: SemanticError: ${unknown} is not set; give it with --hivevar unknown=VALUE

SELECT '${hiveconf:stage}';
-- error: SemanticError: --hiveconf stage=VALUE

SELECT '${env:WARRE_NOT_SET}';
-- error: SemanticError: export WARRE_NOT_SET

SELECT '-- ${path_${day}}';
-- error: SemanticError: ${path_2024-01-31} is not set

SET hivevar:folder=/logs/${month};

CREATE EXTERNAL TABLE never (n INT) LOCATION '${folder}';
-- error: SemanticError: ${month} is not set

SET warre.scratch=/tmp/${month};
-- error: SemanticError: ${month} is not set

SELECT /* it's ${month} */ '\u0024{month}', -- and ${year}
  regexp_replace('ab', '(?<first>a)', '${first}${first}');
--| ${month}	aab

-- file: test/2024/a.txt
--| 7

CREATE EXTERNAL TABLE projected (n INT) PARTITIONED BY (day INT) LOCATION '{{dir}}'
TBLPROPERTIES ('projection.enabled' = 'true', 'projection.day.type' = 'integer',
  'projection.day.range' = '2024,2025', 'storage.location.template' = '${stage}/${day}');

SELECT * FROM projected;
--| 7	2024

SET warre.dialect=hive;

SELECT '${unknown} ${hivevar:day} ${hiveconf:stage}';
--| ${unknown} ${hivevar:day} ${hiveconf:stage}

SET warre.dialect=warre;

SELECT '${system:user.dir} ${hiveconf:hive.metastore.warehouse.dir}';
--| {{dir}} {{dir}}/warehouse

SET day;
--| day=2024-01-31

SET night;
--| night is undefined

SET hivevar:night;
-- error: SemanticError: undefined

SET env:TZ=UTC;
-- error: SemanticError: cannot be set

SET fs.s3a.endpoint=http://127.0.0.1:9;
-- error: Unsupported: AWS_ENDPOINT_URL

SET fs.s3a.secret.key=hush;

SET;
-- contains: hivevar:stage=test
-- lacks: hush

SET -v;
-- contains: warre.overflow=error

SET warre.memry=1GB;
-- error: SemanticError: did you mean 'warre.memory'?

SET warre.overflow=maybe;
-- error: SemanticError: must be error or hive

SET hive.exec.default.partition.name=none;
-- error: Unsupported: hive.exec.default.partition.name

SET hive.typecheck.on.insert=TRUE;
SET hive.exec.parallel=true;
SET mapred.reduce.tasks=3;
SET warre.overflow=hive;

SET mapreduce.job.reduces;
--| mapreduce.job.reduces=3

RESET mapreduce.job.reduces;

SELECT '${mapred.reduce.tasks} ${warre.overflow}';
--| -1 hive

RESET;

SELECT '${warre.overflow} ${day} ${stage}';
--| error 2024-01-31 test

SELECT '${hive.exec.parallel}';
-- error: SemanticError: is not set

SET hive.variable.substitute=false;
SET a=x${a};
SET b=${b}${b}${b}${b}${b}${b}${b}${b}${b}${b}${b}${b}${b}${b}${b}${b}${b}${b}${b}${b}${b}${b};

SELECT '${day}';
--| ${day}

SET hive.variable.substitute=true;

SELECT '${a}';
-- error: SemanticError: refer to itself

SELECT '${b}';
-- error: SemanticError: refer to itself
