"""Running in production: provisioning, health and housekeeping."""
