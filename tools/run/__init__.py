"""`gkadp run`: the main job, with its terminal, keys and signals."""
