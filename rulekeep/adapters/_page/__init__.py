"""The review page, and the timeline that it shares with `rulekeep audit --html`."""
