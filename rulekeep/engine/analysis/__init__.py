"""What a call would do, worked out without running it."""
