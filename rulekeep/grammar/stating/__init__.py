"""Clauses that state a rule: its policies, its words and its tier."""
