"""Print each simulated figure beside its target. The exit status is 1 if any is missed."""

import argparse
import sys

from simulations import alphas, classes, columns, coverage, intervals
from simulations.figures import NoData

SIMULATIONS = {
    "hitters": alphas.hitters,
    "wide": alphas.wide,
    "criteria": alphas.criteria,
    "shrinkage": columns.shrinkage,
    "stability": columns.stability,
    "coefficients": intervals.coefficients,
    "predictions": coverage.predictions,
    "unevenness": coverage.unevenness,
    "noise": coverage.noise,
    "amounts": coverage.amounts,
    "exposures": coverage.exposures,
    "claims": coverage.claims,
    "probabilities": classes.probabilities,
    "labels": classes.labels,
}


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser("python -m simulations", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(SIMULATIONS)}; by default all")
    parser.add_argument(
        "--quick", action="store_true", help="a few seeds of each, as the tests run"
    )
    options = parser.parse_args(arguments)
    for name in options.names:
        if name not in SIMULATIONS:
            parser.error(f"there is no simulation {name!r}; choose from {', '.join(SIMULATIONS)}")
    missed = 0
    for name in options.names or SIMULATIONS:
        print(f"{name}: {SIMULATIONS[name].__doc__}")
        try:
            for figure in SIMULATIONS[name](options.quick):
                print(figure, flush=True)
                missed += not figure.is_met
        except NoData as reason:
            print(f"  skipped: {reason}")
    return int(missed > 0)


if __name__ == "__main__":
    sys.exit(main())
