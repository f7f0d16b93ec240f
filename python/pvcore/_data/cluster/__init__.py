"""Data that stay on a Dask cluster. Only this folder and `pvcore.dask` import Dask."""
