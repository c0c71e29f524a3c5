"""The simulator as a command, and the keys that let it leave loopback."""
