"""Wire formats, the ZeroMQ and serial plants, and the firmware."""
