"""`gkadp identify`: from a recording to a simulator twin."""
