"""Bring a physical rig into service: write out its firmware, then commission it."""
