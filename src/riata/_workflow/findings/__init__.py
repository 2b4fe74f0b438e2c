"""From a chosen fit to a model: what matters in it, how stable it is, and what to warn of."""
