"""The chance of a purchase or of play within a week, tested on the graph's own history."""
