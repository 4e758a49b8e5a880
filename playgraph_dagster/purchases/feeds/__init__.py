"""Where purchases come from besides files: Kafka, full loads, and the services that enrich them."""
