"""The rivals of a tuned tree: one scikit-learn classifier of all the classes, with the Bayes rule.

Each returns the probabilities of `unseen` rows. Parameters are chosen by cross-validation.
"""

import numpy as np
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

_SEARCH_ROWS = 3000


def flat_logistic(values, labels, unseen):
    logistic = make_pipeline(StandardScaler(), LogisticRegression(max_iter=2000))
    grid = {"logisticregression__C": [0.01, 0.1, 1, 10, 100]}
    return _best(logistic, grid, "neg_log_loss", values, labels).predict_proba(unseen)


def flat_svm(values, labels, unseen):
    """Calibrated jointly, by a multinomial model of its cross-fitted pairwise margins."""
    svm = make_pipeline(StandardScaler(), SVC(decision_function_shape="ovo"))
    widths = np.array([0.1, 0.3, 1, 3]) / values.shape[1]
    svm = _best(svm, {"svc__C": [1, 10, 100], "svc__gamma": widths}, "accuracy", values, labels)
    folds = StratifiedKFold(5, shuffle=True, random_state=0).split(values, labels)
    margins = np.empty((len(labels), svm.decision_function(values[:1]).shape[1]))
    for seen, held in folds:
        margins[held] = clone(svm).fit(values[seen], labels[seen]).decision_function(values[held])
    return flat_logistic(margins, labels, svm.decision_function(unseen))


def _best(model, grid, scoring, values, labels):
    """The rows come shuffled, so the first of them are a fair sample for the search."""
    search = GridSearchCV(model, grid, scoring=scoring, cv=3, refit=False)
    search.fit(values[:_SEARCH_ROWS], labels[:_SEARCH_ROWS])
    return model.set_params(**search.best_params_).fit(values, labels)
