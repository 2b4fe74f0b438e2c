"""Write the demo's tables of customers who left or stayed. Every row is made up, from a fixed seed.

The mess is deliberate: an identifier, a constant, currency signs, units, gaps, labels and levels
typed in several ways, and a column that is pure noise. The later customers pay more, so that
`riata evaluate` has a drift to find. Run it as `python -m tools.make_churn`.
"""

import sys
from pathlib import Path

import numpy as np

from tools.make_houses import DESTINATION, draw, spoil, write_columns

ROWS, LATER_ROWS = 1200, 400
SEED = 11
PRICE_RISE = 14.0

# Each level's share of the rows, and what it adds to the log odds of leaving.
CONTRACTS = {"monthly": (0.52, 0.0), "one year": (0.27, -1.1), "two years": (0.21, -2.1)}
PAYMENTS = {"card": (0.45, 0.0), "direct debit": (0.35, -0.3), "invoice": (0.20, 0.6)}
# The same, but with the plan's monthly price.
PLANS = {"Basic": (0.35, 29.0), "Plus": (0.42, 52.0), "Max": (0.23, 78.0)}


def customers(rng, first, rows, price_rise):
    contract, contract_effect = draw(rng, CONTRACTS, rows)
    payment, payment_effect = draw(rng, PAYMENTS, rows)
    plan, price = draw(rng, PLANS, rows)
    months = rng.gamma(1.6, 15, rows).clip(1, 96).round().astype(int)
    bill = price + price_rise + rng.gamma(2.0, 5.0, rows)
    calls = rng.poisson(rng.gamma(1.5, 0.9, rows))
    usage = rng.lognormal(np.log(price / 4), 0.5)
    log_odds = (
        -0.5
        - 0.04 * (months - 24)
        + 0.022 * (bill - 60)
        + 0.42 * (calls - 1.3)
        - 0.03 * (usage - 14)
        + contract_effect
        + payment_effect
    )
    churned = np.where(rng.logistic(size=rows) < log_odds, "Yes", "No")
    return {
        "customer": [f"SYNTHETIC-{first + row:04}" for row in range(rows)],
        "months": months,
        "contract": spoil(rng, contract, 0.04, lambda cell: cell.title() + " "),
        "plan": plan,
        "monthly_bill": [f"${amount:.2f}" for amount in bill],
        "payment": spoil(rng, payment, 0.03, lambda _: ""),
        "support_calls": calls,
        "data_used": spoil(rng, [f"{amount:.1f} GB" for amount in usage], 0.05, lambda _: "n/a"),
        "phone_colour": rng.choice(["black", "blue", "silver", "white"], rows),
        "company": ["made-up"] * rows,
        "churned": spoil(rng, spoil(rng, churned, 0.03, str.lower), 0.01, lambda _: ""),
    }


def write(folder):
    rng = np.random.default_rng(SEED)
    write_columns(folder / "churn.csv", customers(rng, 1, ROWS, 0.0))
    write_columns(folder / "churn_later.csv", customers(rng, ROWS + 1, LATER_ROWS, PRICE_RISE))


if __name__ == "__main__":
    write(Path(sys.argv[1]) if sys.argv[1:] else DESTINATION.parent)
