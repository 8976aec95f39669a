"""The Model Context Protocol: a proxy that guards any server, and a server that offers the rules."""
