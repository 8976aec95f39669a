"""Measuring rulekeep on labelled conversations. docs/accuracy.md has the method and the figures."""
