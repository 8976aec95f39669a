"""The ways in to the engine. A module whose name starts with an underscore is private."""
