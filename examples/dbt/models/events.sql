{{ config(materialized='view') }}

SELECT event_id, order_id, customer, status, CAST(amount AS DECIMAL(10, 2)) AS amount,
       happened_at, to_date(happened_at) AS day
FROM {{ ref('order_events') }}
WHERE to_date(happened_at) <= '{{ var("until") }}'
