"""The Play graph in Dagster: the stream, the lifecycle jobs and the checks."""
