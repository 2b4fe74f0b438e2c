"""The estimators of squared loss whose penalty is on groups: of columns, or of targets."""
