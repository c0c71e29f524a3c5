"""The page that shows a run, live or from its log, and the server behind it."""
