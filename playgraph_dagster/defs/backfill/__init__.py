"""History from Snowflake: its resource, daily assets and checks."""
