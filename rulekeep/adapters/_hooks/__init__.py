"""Coding agents' hooks: the client that a host runs, the resident process, and each host's dialect."""
