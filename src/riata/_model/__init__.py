"""The fitted model of a table: its contents, its file, and prediction."""
