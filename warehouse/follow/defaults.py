"""What the front doors need to know before the engine is imported."""

USUAL_TAIL = 10
CHARTS = ("bar", "line")
