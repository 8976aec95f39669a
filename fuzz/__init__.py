"""Coverage-guided fuzzing of the parsers that rulekeep has of its own."""
