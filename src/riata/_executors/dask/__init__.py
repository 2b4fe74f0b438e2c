"""Work on Dask, which is imported only when there is some."""
