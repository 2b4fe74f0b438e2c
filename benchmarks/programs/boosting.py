"""Fit a boosted model at its defaults to one CSV file, and print its score on another.

The arguments are "trees" or "ebm", the two files, the target, the metric, and any exposure.
"""

import json
import sys
import warnings
from importlib.metadata import version

import numpy as np
import pandas as pd
from sklearn import ensemble, metrics

IDENTIFIERS = ["Order", "PID", "customerID", "IDpol"]


def trees(X, y, new, metric, exposures):
    """scikit-learn has no offset, so it fits the rate, weighted by the exposure."""
    if metric == "auc":
        return (
            ensemble.HistGradientBoostingClassifier(random_state=0)
            .fit(X, y)
            .predict_proba(new)[:, 1]
        )
    if exposures is None:
        return ensemble.HistGradientBoostingRegressor(random_state=0).fit(X, y).predict(new)
    model = ensemble.HistGradientBoostingRegressor(loss="poisson", random_state=0)
    return exposures[1] * model.fit(X, y / exposures[0], sample_weight=exposures[0]).predict(new)


def ebm(X, y, new, metric, exposures):
    from interpret import glassbox

    if metric == "auc":
        return glassbox.ExplainableBoostingClassifier().fit(X, y).predict_proba(new)[:, 1]
    if exposures is None:
        return glassbox.ExplainableBoostingRegressor().fit(X, y).predict(new)
    model = glassbox.ExplainableBoostingRegressor(objective="poisson_deviance")
    return exposures[1] * model.fit(X, y, init_score=np.log(exposures[0])).predict(new)


def score(metric, y, actual, predicted, exposures):
    if metric == "d2":
        usual = exposures[1] * y.sum() / exposures[0].sum()
        deviances = [metrics.mean_poisson_deviance(actual, each) for each in (predicted, usual)]
        return 1 - deviances[0] / deviances[1]
    return {"r2": metrics.r2_score, "auc": metrics.roc_auc_score}[metric](actual, predicted)


def main(name, train, test, target, metric, exposure=None):
    tables = [pd.read_csv(path, na_values=" ") for path in (train, test)]
    both, count = pd.concat(tables, ignore_index=True), len(tables[0])
    both = both.drop(columns=IDENTIFIERS, errors="ignore")
    y, actual = np.split(both.pop(target).to_numpy(), [count])
    exposures = np.split(both.pop(exposure).to_numpy(), [count]) if exposure else None
    X = both.astype(dict.fromkeys(both.select_dtypes(exclude="number"), "category"))
    predicted = {"trees": trees, "ebm": ebm}[name](X[:count], y, X[count:], metric, exposures)
    library = "interpret-core" if name == "ebm" else "scikit-learn"
    found = {metric: score(metric, y, actual, predicted, exposures)}
    print(json.dumps({"test": found, "versions": {library: version(library)}}))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(*sys.argv[1:])
