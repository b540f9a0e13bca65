{{ config(materialized='incremental', incremental_strategy='append') }}

SELECT event_id, order_id, status FROM {{ ref('events') }}
{% if is_incremental() %}
WHERE event_id > (SELECT max(event_id) FROM {{ this }})
{% endif %}
