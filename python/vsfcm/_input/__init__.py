"""Turns what users hold into checked arrays, with the names of their columns and rows."""
