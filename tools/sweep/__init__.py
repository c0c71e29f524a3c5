"""Many lockstep runs in parallel, on one machine or a cluster."""
