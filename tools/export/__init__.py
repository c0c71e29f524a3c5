"""A log as NumPy arrays or CSV, and the repair of one that was cut off."""
