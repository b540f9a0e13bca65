models:
  - name: orders
    description: Each order, as its latest event left it.
    columns:
      - name: order_id
        data_tests: [unique, not_null]
      - name: status
        data_tests:
          - accepted_values:
              arguments: {values: [placed, shipped, cancelled]}
  - name: customers
    description: Who has bought something.
    columns:
      - name: customer
        data_tests:
          - relationships:
              arguments: {to: "ref('orders')", field: customer}
      - name: spent
        description: Leaves out what's cancelled.
