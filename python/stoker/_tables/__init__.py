"""Tables for the readers: what exports Arrow's C interface, and Parquet through pyarrow."""
