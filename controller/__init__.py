"""Protocols, learners, estimation, safety, the loop and the session log."""
