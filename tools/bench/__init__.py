"""`gkadp bench`: speed and memory, beside the peers."""
