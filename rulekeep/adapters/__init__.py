"""Translations between a host and a `Session`: event in, answer out."""
