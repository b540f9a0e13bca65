{{ config(materialized='incremental', incremental_strategy='insert_overwrite', partition_by='day') }}

SELECT count(*) AS orders, sum(amount) AS amount, day
FROM {{ ref('events') }}
WHERE status = 'placed'
{% if is_incremental() %}
  AND day >= (SELECT max(day) FROM {{ this }})
{% endif %}
GROUP BY day
