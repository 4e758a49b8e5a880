"""The questions that span buying and playing."""
