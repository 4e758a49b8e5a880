"""The daily records: a snapshot, a step for each kind of file, and the manifest that publishes."""
