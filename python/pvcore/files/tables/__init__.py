"""Tables from CSV, workbooks and Parquet."""
