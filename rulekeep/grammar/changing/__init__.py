"""Clauses that lift or change a rule, answer the agent, or give an instruction."""
