name: shop
profile: warre

flags:
  send_anonymous_usage_stats: false

vars:
  # The last day to load. Run again with a later one to see the incremental models grow.
  until: "2026-03-02"

models:
  +persist_docs:
    relation: true
