"""What an agent or a compiler model is told, and the checks on what it answers."""
