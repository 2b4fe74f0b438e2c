"""How far to trust a fit: criteria, stability and intervals."""
