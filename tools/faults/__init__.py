"""`gkadp faults`: seeded faults in every phase of a run, judged on the true state."""
