"""The computations: plain functions from a `History` to files. The same history, the same bytes."""
