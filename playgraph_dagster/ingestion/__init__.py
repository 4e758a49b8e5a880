"""What Play and purchases share: field parsing, outcome counts, splitting, dead letters."""
