"""From a verb, its object and their modifiers to the actions that they name."""
