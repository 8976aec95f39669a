"""`rulekeep audit`: past transcripts, replayed through a session in memory."""
