"""Print the median seconds of a prediction for one row. Each call gets a different row.

Riata is given a dictionary, and scikit-learn's pipeline a frame that is already built.
"""

import sys
import time
import warnings
from statistics import median

import pandas as pd

ROWS = 300


def riata_calls(table, path, target):
    import riata

    rows = table.head(ROWS).drop(columns=target).astype(object)
    return riata.fit(path, target).predict, rows.where(rows.notna(), None).to_dict("records")


def pipeline_calls(table, _, target):
    from sklearn.linear_model import Ridge

    from benchmarks.programs.baseline_pipeline import pipeline_for

    y = table.pop(target)
    return pipeline_for(table, Ridge()).fit(table, y).predict, [table[i:][:1] for i in range(ROWS)]


if __name__ == "__main__":
    library, path, target, separator = sys.argv[1:]
    warnings.simplefilter("ignore")
    calls = riata_calls if library == "riata" else pipeline_calls
    predict, rows = calls(pd.read_csv(path, sep=separator), path, target)
    times = []
    for row in rows:
        start = time.perf_counter()
        predict(row)
        times.append(time.perf_counter() - start)
    print(median(times))
