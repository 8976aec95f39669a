"""The store: the one truth that every thread and process of a session shares."""
