warre:
  target: dev
  outputs:
    dev:
      type: hive
      host: 127.0.0.1
      port: "{{ env_var('WARRE_PORT', '10000') | as_number }}"
      schema: shop
      user: dbt
      password: "{{ env_var('DBT_ENV_SECRET_PASSWORD') }}"
      auth_type: LDAP
      use_http_transport: false
      use_ssl: false
      threads: 4
