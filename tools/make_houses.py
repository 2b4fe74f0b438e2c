"""Write the demo's table of house sales. Every row is made up, from a fixed seed.

The mess is deliberate: an identifier, a constant, currency signs, gaps, levels typed in several
ways, two columns that stand in for each other, and one that is pure noise.
"""

import csv
import sys
from pathlib import Path

import numpy as np

DESTINATION = Path(__file__).parents[1] / "src" / "riata" / "_cli" / "houses.csv"
ROWS = 600
SEED = 7

# Each level's share of the rows, and what it adds to the log of the price.
DISTRICTS = {
    "Midtown": (0.33, 0.0),
    "Old Town": (0.19, 0.14),
    "Riverside": (0.17, 0.27),
    "Millfield": (0.21, -0.16),
    "Hilltop": (0.10, 0.38),
}
CONDITIONS = {"good": (0.55, 0.0), "fair": (0.25, -0.07), "renovated": (0.20, 0.11)}
GARAGES = {"no": (0.6, 0.0), "yes": (0.4, 0.06)}


def draw(rng, levels, rows=ROWS):
    shares, effects = zip(*levels.values(), strict=True)
    drawn = rng.choice(len(levels), rows, p=shares)
    return np.array(list(levels))[drawn], np.array(effects)[drawn]


def spoil(rng, cells, share, change):
    return [change(str(cell)) if rng.random() < share else cell for cell in cells]


def houses():
    rng = np.random.default_rng(SEED)
    district, district_effect = draw(rng, DISTRICTS)
    condition, condition_effect = draw(rng, CONDITIONS)
    garage, garage_effect = draw(rng, GARAGES)
    area = rng.lognormal(np.log(115), 0.28, ROWS).round().astype(int)
    rooms = (area / 22 + rng.normal(0, 0.4, ROWS)).round().astype(int)
    built = rng.integers(1925, 2020, ROWS)
    station = rng.gamma(2.0, 0.9, ROWS).round(1)
    days = np.sort(rng.integers(0, 4 * 365, ROWS))
    log_price = (
        np.log(290_000)
        + 0.0058 * (area - 115)
        + 0.0017 * (built - 1975)
        - 0.04 * station
        + 0.035 * days / 365
        + district_effect
        + condition_effect
        + garage_effect
        + rng.normal(0, 0.085, ROWS)
    )
    prices = [f"${price:,.0f}" for price in np.exp(log_price).round(-2)]
    return {
        "listing": [f"SYNTHETIC-{row + 1:04}" for row in range(ROWS)],
        "sold": np.datetime64("2021-01-01") + days,
        "district": spoil(rng, district, 0.04, lambda cell: cell.lower() + " "),
        "area_m2": area,
        "rooms": rooms,
        "year_built": spoil(rng, built, 0.05, lambda _: "n/a"),
        "condition": condition,
        "garage": garage,
        "km_to_station": station,
        "door_colour": rng.choice(["black", "blue", "green", "red"], ROWS),
        "market": ["made-up"] * ROWS,
        "price": spoil(rng, prices, 0.01, lambda _: ""),
    }


def write_columns(path, columns):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(columns)
        writer.writerows(zip(*columns.values(), strict=True))


def write(path):
    write_columns(path, houses())


if __name__ == "__main__":
    write(Path(sys.argv[1]) if sys.argv[1:] else DESTINATION)
