"""Asking a compiler model: its endpoints, its deadline, and what becomes of its answer."""
