"""Purchases in Dagster: their sources, their upkeep and their checks."""
