"""The methods that minimise the objective, one to a file."""
