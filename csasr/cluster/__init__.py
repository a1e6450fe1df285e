"""Work in batches: in this process, in local processes, or on a Dask cluster."""
