"""Talking to an Open Policy Agent server, and asking it about calls."""
