"""What lets the pipeline run unwatched: health, alerts and housekeeping."""
