"""What an analyst writes with scikit-learn: impute, code, scale, and cross-validate a lasso."""

import sys

import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LassoCV
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler


def pipeline_for(table, model):
    numbers = table.select_dtypes("number").columns
    coding = make_column_transformer(
        (SimpleImputer(strategy="median"), numbers),
        remainder=OneHotEncoder(handle_unknown="ignore", sparse_output=False),
    )
    return make_pipeline(coding, StandardScaler(), model)


if __name__ == "__main__":
    path, target, separator = sys.argv[1:]
    table = pd.read_csv(path, sep=separator)
    y = table.pop(target)
    lasso = LassoCV(cv=KFold(10, shuffle=True, random_state=0), n_jobs=-1)
    pipeline_for(table, lasso).fit(table, y)
