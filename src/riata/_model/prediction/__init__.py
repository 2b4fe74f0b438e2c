"""What `riata predict` gives: its columns, and those as a frame, as CSV, as Parquet or as Excel."""
