"""Making a text safe to show. It imports nothing, since `--help` and a broken install need it too."""


def printable(text: str) -> str:
    """The text with a space for each character that could drive a terminal or reorder a line."""
    return "".join(c if c.isprintable() or c in "\n\u200c\u200d" else " " for c in text)
