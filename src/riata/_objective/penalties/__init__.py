"""Penalties in standard units, one to a file.

Each gives its value, its proximal step, its slopes at a gradient, its largest alpha and its gap.
"""

from typing import TypeAlias

from riata._objective.penalties.grouped import GroupTerms
from riata._objective.penalties.separable import Terms

AnyTerms: TypeAlias = Terms | GroupTerms

__all__ = ["AnyTerms", "GroupTerms", "Terms"]
