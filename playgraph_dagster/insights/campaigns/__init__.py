"""Audiences with a name and a memory: who was listed, who was held out, and whether it worked."""
