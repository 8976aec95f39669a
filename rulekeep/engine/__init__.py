"""What touches the world: the session, its store, call analysis and reply checks."""
