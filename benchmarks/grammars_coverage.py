"""How often the grammars' profile intervals hold the truth. About 30 CPU minutes."""

import sys

import numpy as np
from joblib import Parallel, delayed

import hpwidgets as hp

SEEDS, PEOPLE = 15, 250
COUNTS = {"p": (0.3, 0.25, 0.2, 0.25)}
KINDS = {"seed_2": 0.3, "p_1": (0.15, 0.1, 0.15, 0.6), "p_2": (0.4, 0.4, 0.15, 0.05)}
SWITCHES = {"switch_1": 0.25, "switch_2": 0.1}
# By model: its parameters, and the number of surveys.
MODELS = {
    "M1": (COUNTS, 1000),
    "M2": (COUNTS | {"seed_B": 0.3, "toB_A": 0.15, "toB_B": 0.6}, 1000),
    "M1x2": (KINDS | SWITCHES, 500),
    "M2x2L": (COUNTS | SWITCHES | {"seed_B": 0.3, "seed_2": 0.3, "toB_1": 0.1, "toB_2": 0.7}, 490),
    "M2x2H": (
        KINDS
        | {"seed_B": 0.3, "toB_A1": 0.1, "toB_A2": 0.3, "toB_B1": 0.5, "toB_B2": 0.7}
        | {"switch_A1": 0.25, "switch_B1": 0.2, "switch_A2": 0.1, "switch_B2": 0.15},
        240,
    ),
}


def one_survey(name: str, seed: int) -> float:
    """Each tries one parameter, in turn. No interval is a miss."""
    truth = MODELS[name][0]
    key = list(truth)[seed % len(truth)]
    model = hp.recruitment_model(name, truth, levels=() if name.startswith("M1") else ("A", "B"))
    limits = hp.fit_grammar(model.simulate(SEEDS, PEOPLE, seed=seed), name).intervals(key)[key]
    low, high = np.array(limits or (np.nan, np.nan)).T
    return float(np.mean((low <= truth[key]) & (truth[key] <= high)))


if __name__ == "__main__":
    for name in sys.argv[1:] or MODELS:
        truth, surveys = MODELS[name]
        held = 100 * np.array(Parallel(-1)(delayed(one_survey)(name, s) for s in range(surveys)))
        each = {key: round(held[n :: len(truth)].mean()) for n, key in enumerate(truth)}
        print(f"{name}: {held.mean():.1f}", each, flush=True)
