"""Game events and the PLAYS edge: parsing, the two-phase writer, lifecycle and reads."""
