"""What is predicted: how a linear value becomes a prediction, and how predictions are scored."""
