"""Simulated inputs of any size."""

import numpy as np
import pandas as pd

import hpwidgets as hp
from hpwidgets.methods.capture.captures import Captures


def new_seed(rng: np.random.Generator) -> int:
    return int(rng.integers(2**31))


def estimates(count: int, rng: np.random.Generator) -> list[hp.Estimate]:
    sizes = rng.lognormal(rng.uniform(6, 9), rng.uniform(0.2, 0.9), count)
    reach = rng.uniform(1.1, 1.9, count)
    return [
        hp.Estimate(f"Study {n}", round(s), round(s / r), round(s * r), int(rng.integers(5, 101)))
        for n, (s, r) in enumerate(zip(sizes, reach, strict=True), 1)
    ]


def sites(count: int, rng: np.random.Generator) -> pd.DataFrame:
    estimate = np.repeat(rng.lognormal(7, 0.7, count), 4) * rng.lognormal(0, 0.3, 4 * count)
    width = rng.uniform(1.2, 1.8, 4 * count)
    return pd.DataFrame(
        {
            "site": np.repeat([f"Site {n}" for n in range(count)], 4),
            "adults": 200_000,
            "method": ["Object", "Service", "Lists", "Mapping"] * count,
            "estimate": estimate.round(),
            "lower": (estimate / width).round(),
            "upper": (estimate * width).round(),
            "confidence": rng.integers(40, 100, 4 * count),
        }
    )


def rds_table(people: int, rng: np.random.Generator) -> pd.DataFrame:
    """From a population of twice as many, 15% of whom got an object."""
    seed = new_seed(rng)
    return hp.simulate_population(2 * people, seed=seed).table(people, seeds=10, seed=seed)


def forest(people: int, rng: np.random.Generator, *, chain: bool = False) -> hp.Forest:
    """Of two hidden kinds of recruiter; in a chain, each recruits exactly one."""
    counts = {"p_1": (0.15, 0.1, 0.15, 0.6), "p_2": (0.4, 0.4, 0.15, 0.05)}
    counts = dict.fromkeys(counts, (0, 1, 0, 0)) if chain else counts
    switches = {"switch_1": rng.uniform(0.15, 0.25), "switch_2": rng.uniform(0.05, 0.15)}
    model = hp.recruitment_model("M1x2", counts | switches | {"seed_2": 0.2})
    return model.simulate(1 if chain else 20, people, seed=rng)


def network(
    sampled: int, reports_each: int, rng: np.random.Generator
) -> tuple[pd.DataFrame, pd.DataFrame, dict[str, float]]:
    """Half of a frame's units, their reports, and the frame's totals."""
    people = round(2 * sampled * reports_each / 2.2)
    population = hp.simulate_network(2 * sampled, people, seed=new_seed(rng))
    totals = population.units[["caseload", "outreach"]].sum().to_dict()
    return *population.tables(sampled, rng), totals


def captures(size: int, lists: int, rng: np.random.Generator) -> Captures:
    sizes = (size * np.linspace(0.19, 0.07, lists)).tolist()
    return hp.simulate_captures(size, sizes, variation=2, odds_ratio=2, seed=new_seed(rng))
