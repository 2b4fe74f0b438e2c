"""The workflow for the losses other than squared error, which have no moments."""
