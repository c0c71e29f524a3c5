"""`gkadp replay`: watch a log, verify it, learn from it again or try a policy on it."""
