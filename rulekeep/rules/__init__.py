"""What a rule is and what it means. Pure: no storage, no clock, no file but its own data."""
