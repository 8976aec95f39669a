"""Handing rules to the Open Policy Agent: one fixed Rego file, with the rules as its data."""
