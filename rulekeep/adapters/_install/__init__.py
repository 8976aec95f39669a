"""Putting rulekeep into a coding agent's settings, taking it out, and checking that it works."""
