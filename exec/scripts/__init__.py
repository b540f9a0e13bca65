"""TRANSFORM, MAP and REDUCE through external programs."""
