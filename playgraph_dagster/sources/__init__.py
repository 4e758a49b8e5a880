"""Where records come from: SQS, Kafka, Snowflake and files."""
