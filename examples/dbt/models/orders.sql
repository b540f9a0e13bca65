{{ config(materialized='incremental', incremental_strategy='merge', unique_key='order_id') }}

SELECT order_id, customer, status, amount, happened_at AS changed_at
FROM {{ ref('events') }}
{% if is_incremental() %}
WHERE happened_at > (SELECT max(changed_at) FROM {{ this }})
{% endif %}
QUALIFY row_number() OVER (PARTITION BY order_id ORDER BY happened_at DESC) = 1
