"""The back end of Ibis, which needs the `ibis` extra."""
