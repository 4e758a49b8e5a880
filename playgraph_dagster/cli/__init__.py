"""The `playgraph` command: a module per group of commands, each a thin door to plain functions."""
