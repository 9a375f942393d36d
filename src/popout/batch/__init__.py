"""Work past one process: many files, or one scene larger than memory. Dask only schedules."""
