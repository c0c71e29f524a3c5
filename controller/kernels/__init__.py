"""Gaussian-kernel maths that the learners share, as functions on plain arrays.

Importing these modules loads NumPy only. Functions that need SciPy import it when called, say so,
and belong in a `Job`, never in the control loop.
"""
