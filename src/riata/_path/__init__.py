"""From a design and a penalty to fits: the alpha grid and the walk along it."""

from riata._path.fits import Fits, warn_unconverged
from riata._path.grid import alpha_grid
from riata._path.settings import Settings
from riata._path.solve import solve_once, solve_path

__all__ = ["Fits", "Settings", "alpha_grid", "solve_once", "solve_path", "warn_unconverged"]
