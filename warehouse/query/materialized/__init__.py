"""What queries need of materialized views: their freshness, and the rewriting to use them."""
