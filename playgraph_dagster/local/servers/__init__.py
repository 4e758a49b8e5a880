"""The local servers. Most commands import these modules, so they import heavy clients late."""
