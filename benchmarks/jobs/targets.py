"""The speed targets for paths, cross-validation and single fits."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from statistics import geometric_mean

from benchmarks import peers, real_data, workloads
from benchmarks.race import Contestant, Race, Rules, time_riata
from benchmarks.results import Entry, Row
from benchmarks.session import Session
from benchmarks.workloads import CORRELATED, DENSE, MANY_TARGETS, SPARSE, TALL, WIDE, Workload

# File and eps. As in the generated workloads, the path stops sooner where columns outnumber rows.
REAL_MATRICES = {
    "Tecator": ("tecator.npz", 1e-3),
    "riboflavin": ("riboflavin.npz", 1e-2),
    "wheat": ("wheat.npz", 1e-2),
    "Reuters": ("reuters.trn.bz2", 1e-2),
}
# These libraries' cross-validation is a loop over their paths, at the same tolerance.
CV_LIBRARIES = ("scikit-learn", "glmnet", "adelie", "glum")
# A peer this much slower than the best at one path is not asked for eleven, unless scikit-learn.
CV_CONTENDER = 2.0
# In variations on a named workload, scikit-learn gets no longer than the other peers.
EQUAL_PATIENCE = Rules(scikit_learn_seconds=0.0)
# Long enough for a slow peer to finish, when that is asked for.
TO_THE_END = Rules(peer_deadline=1800.0)


def _rules(session: Session, workload: Workload, usual: Rules) -> Rules:
    """scikit-learn's multi-task search takes minutes, so the usual limit gives only a bound."""
    return TO_THE_END if session.to_the_end and workload.multi_task else usual


def race_paths(session: Session, workload: Workload) -> tuple[Race, Row]:
    """Race the workload's path, once in a session."""
    if workload not in session.path_races:
        problem = workloads.path_problem(session.sized(workload))
        usual = Rules() if workload.l1_ratio == 1 else EQUAL_PATIENCE
        race = Race(session, problem, _rules(session, workload, usual))
        session.path_races[workload] = race, Row("", *race.run("path", peers.path_peers(problem)))
    return session.path_races[workload]


def path(label: str, workload: Workload, target: float | None, session: Session) -> Iterator[Row]:
    _, row = race_paths(session, workload)
    yield replace(row, label=label, target=target, headline=True)


def tall_path(session: Session) -> Iterator[Row]:
    race, row = race_paths(session, TALL)
    product = replace(time_riata(session, race.problem, "gram"), name="X.T @ X")
    yield Row("tall path, against one matrix product", row.riata, (product,), "cost", 1.3)
    yield replace(row, label="tall path", headline=True)


def lasso_cv(label: str, workload: Workload, target: float, session: Session) -> Iterator[Row]:
    """Each peer runs at the tolerance that made its whole path accurate on the same data.

    One whose path was stopped carries on its search for a tolerance from where that ended.
    """
    path_race, path_row = race_paths(session, workload)
    on_path = [entry for entry in path_row.others if entry.name in CV_LIBRARIES]
    timed = sorted((e for e in on_path if e.counts), key=lambda e: e.amount)
    contenders = [
        e for e in timed if e.amount <= CV_CONTENDER * timed[0].amount or e.name == "scikit-learn"
    ]
    problem = workloads.folded_problem(session.sized(workload))
    race = Race(session, problem, _rules(session, workload, EQUAL_PATIENCE))
    race.judge = path_race.judge
    rivals = [
        Contestant(e.name, "lasso_cv", e.tolerance, fixed=e.status == "measured")
        for e in contenders
    ]
    riata, others = race.run("lasso_cv", rivals)
    left_out = [
        Entry(e.name, "skipped", note="far slower at one path") if e.counts else e
        for e in on_path
        if e not in contenders
    ]
    yield Row(label, riata, (*others, *left_out), target=target, headline=True)


def ridge_cv(label: str, workload: Workload, target: float, session: Session) -> Iterator[Row]:
    several = workload.targets > 1
    problem = workloads.ridge_problem(session.sized(workload), 20 if several else 100)
    rivals = [peers.RIDGE_CV, peers.HIMALAYA] if several else [peers.RIDGE_CV]
    yield Row(label, *Race(session, problem).run("ridge_cv", rivals), target=target, headline=True)


def single_fits(shape: str, session: Session) -> Iterator[Row]:
    workload, target = session.sized(DENSE[shape]), 2 if shape == "tall" else 1
    lasso = workloads.lasso_problem(workload)
    rivals = [peers.LASSO_GRAM, peers.LASSO] if lasso.suits_gram else [peers.LASSO]
    yield Row(f"one Lasso, {shape}", *Race(session, lasso).run("lasso", rivals), target=target)
    race = Race(session, workloads.ridge_problem(workload))
    yield Row(f"one Ridge, {shape}", *race.run("ridge", [peers.RIDGE]), target=target)


def stochastic_epochs(session: Session) -> Iterator[Row]:
    race = Race(session, workloads.ridge_problem(session.sized(TALL)), Rules(needs_accuracy=False))
    label = "ten plain stochastic epochs of ridge, tall"
    yield Row(label, *race.run("epochs", [peers.SGD]), target=1.5)


def real_paths(session: Session) -> Iterator[Row]:
    rows = []
    for name, (file_name, eps) in REAL_MATRICES.items():
        eps = 0.5 if session.tiny else eps
        problem = workloads.real_problem(real_data.matrix(file_name), eps)
        race = Race(session, problem, EQUAL_PATIENCE)
        rows.append(Row(f"{name} path, eps {eps:g}", *race.run("path", peers.path_peers(problem))))
        yield rows[-1]
    if all(row.ratio(row.least()) for row in rows):
        riata = Entry("riata", amount=geometric_mean(row.riata.amount for row in rows))
        fastest = [row.least() for row in rows]
        status = "measured" if all(e.status == "measured" for e in fastest) else "more than"
        rival = Entry("fastest on each", status, geometric_mean(e.amount for e in fastest))
        yield Row("four real matrices, geometric mean", riata, (rival,), target=3, headline=True)


def lasso_loo(session: Session) -> Iterator[Row]:
    problem = workloads.path_problem(session.sized(WIDE))
    one_path = replace(time_riata(session, problem, "path"), name="one path")
    riata = time_riata(session, problem, "lasso_loo")
    yield Row("wide LassoCV, leave-one-out", riata, (one_path,), "cost", 3)


def mixed_paths(name: str, workload: Workload, targets: dict[float, float]) -> dict:
    """`targets` has one for each l1_ratio."""
    return {
        f"{name}-l1-{ratio}": partial(
            path, f"{name} path, l1_ratio {ratio}", replace(workload, l1_ratio=ratio), target
        )
        for ratio, target in targets.items()
    }


# Jobs on the same arrays stand together, so that the arrays are generated once.
JOBS = {
    "small-path": partial(path, "small path", workloads.SMALL, None),
    "small-fits": partial(single_fits, "small"),
    "tall-path": tall_path,
    "tall-cv": partial(lasso_cv, "tall LassoCV, 10 folds", TALL, 30),
    "tall-ridge-cv": partial(ridge_cv, "tall RidgeCV, leave-one-out", TALL, 40),
    "tall-fits": partial(single_fits, "tall"),
    "tall-epochs": stochastic_epochs,
    "tall-fortran": partial(path, "tall path, Fortran order", replace(TALL, order="F"), 1),
    "correlated-path": partial(path, "correlated path", CORRELATED, 8),
    "correlated-fits": partial(single_fits, "correlated"),
    **mixed_paths("correlated", CORRELATED, {0.5: 2, 0.05: 2}),
    "wide-path": partial(path, "wide path", WIDE, 10),
    "wide-cv": partial(lasso_cv, "wide LassoCV, 10 folds", WIDE, 15),
    "wide-ridge-cv": partial(ridge_cv, "wide RidgeCV, leave-one-out", WIDE, 2.5),
    "wide-fits": partial(single_fits, "wide"),
    "wide-loo": lasso_loo,
    **mixed_paths("wide", WIDE, {0.5: 2, 0.05: 3}),
    "sparse-path": partial(path, "sparse path", SPARSE, 6),
    "many-targets": partial(ridge_cv, "RidgeCV, 500 targets", MANY_TARGETS, 3),
    "real-paths": real_paths,
}
