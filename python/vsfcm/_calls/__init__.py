"""Calls the core on arrays in memory: threads, progress, outputs and warnings."""
