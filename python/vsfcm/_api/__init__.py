"""The public functions: fits, scans and density peaks."""
