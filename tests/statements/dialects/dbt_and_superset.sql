-- What dbt-hive and Superset send. tests/servers runs the programs themselves.

/* {"app": "dbt", "profile_name": "warre"} */ select split(version(), '[.]')[0];
--| 3
create schema if not exists shop;
show views  in shop
-- hive2 has no `show view` command
;

create table shop.seed (`id` bigint,`name` string,`day` date);
insert into shop.seed values
(cast(1.0 as bigint),cast('O\'Neill' as string),cast('2026-03-01' as date)),
(cast(2.0 as bigint),cast('a\073b' as string),cast('' as date));
create or replace view shop.events (id COMMENT 'It\'s unique', name, day) comment '' as
select * from shop.seed;

-- A table model is built beside the old one, which is dropped as each kind that it might be.
create table shop.names__dbt_tmp comment '' as select id, name from shop.events;
drop table if exists shop.names;
drop view if exists shop.names;
drop materialized view if exists shop.names;
alter table shop.names__dbt_tmp rename to shop.names;
alter table shop.names change column name name string comment 'Who';
describe formatted shop.names;
-- contains: # Detailed Table Information

create table shop.news as select 2L as id, 'Bo' as name union all select 3, 'Cy';
merge into shop.names as DBT_INTERNAL_DEST using shop.news as DBT_INTERNAL_SOURCE
on (DBT_INTERNAL_SOURCE.id = DBT_INTERNAL_DEST.id)
when matched then update set `id` = DBT_INTERNAL_SOURCE.`id`,`name` = DBT_INTERNAL_SOURCE.`name`
when not matched then insert (id, name) values (DBT_INTERNAL_SOURCE.id, DBT_INTERNAL_SOURCE.name);
insert into shop.names (`id`, `name`) (select `id`, `name` from shop.events where id = 2);
select * from shop.names;
--| 1	O'Neill
--| 2	Bo
--| 2	a;b
--| 3	Cy
select count(*) as failures, count(*) != 0 as should_warn from (
    with seen as (select id, count(*) as n from shop.names group by id) select * from seen where n > 1
) dbt_internal_test;
--| 1	true

create table shop.daily partitioned by (day) as
select 1 as n, DATE '2026-05-13' as day union all select 2, '2026-08-23';
create table shop.daily__dbt_tmp partitioned by (day) as select 5 as n, DATE '2026-08-23' as day;
insert overwrite table shop.daily partition (day) select `n`, `day` from shop.daily__dbt_tmp;

-- A view that becomes an incremental model is renamed as if it were a table.
alter table shop.events rename to shop.events__dbt_backup;
drop table if exists shop.events__dbt_backup;
drop view if exists shop.events__dbt_backup;
SHOW VIEWS IN `shop`;

SHOW PARTITIONS shop.daily;
--| day=2026-05-13
--| day=2026-08-23
SELECT
  FROM_UNIXTIME(UNIX_TIMESTAMP(`day`), 'yyyy-MM-01 00:00:00') AS `month`,
  DATE_FORMAT(ADD_MONTHS(TRUNC(`day`, 'MM'), -(MONTH(`day`) - 1) % 3), 'yyyy-MM-dd 00:00:00'),
  DATE_FORMAT(DATE_ADD(`day`, -INT(FROM_UNIXTIME(UNIX_TIMESTAMP(`day`), 'u'))), 'yyyy-MM-dd'),
  SUM(`n`) AS `SUM(n)`
FROM `shop`.`daily`
WHERE `day` >= CAST('2026-01-01 00:00:00.000000' AS TIMESTAMP)
GROUP BY 1, 2, 3
LIMIT 50000;
--| 2026-05-01 00:00:00	2026-04-01 00:00:00	2026-05-10	1
--| 2026-08-01 00:00:00	2026-07-01 00:00:00	2026-08-16	5

drop schema if exists shop cascade;
