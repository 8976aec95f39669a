"""Rules about texts: the format of replies, and what a text must or must not contain."""
