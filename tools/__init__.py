"""The command line and the wiring of runs, replays and experiments."""
