"""Fits and predictions on Dask arrays. Imported only once one is given."""
