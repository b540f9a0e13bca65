{{ config(materialized='table', persist_docs={'relation': true, 'columns': true}) }}

SELECT customer, count(*) AS orders, sum(amount) AS spent
FROM {{ ref('orders') }}
WHERE status <> 'cancelled'
GROUP BY customer
