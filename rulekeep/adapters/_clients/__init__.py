"""What the helpers for loops on the raw model clients share, and one module for each API's shapes."""
