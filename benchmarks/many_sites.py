"""The time for all of a study's sites, in one process and on a local Dask cluster."""

import time

import numpy as np
import pandas as pd

import hpwidgets as hp


def simulated_sites(count: int) -> pd.DataFrame:
    rng = np.random.default_rng(count)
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


def timed(count: int) -> tuple[pd.DataFrame, float]:
    rows, start = simulated_sites(count), time.perf_counter()
    return hp.Study.from_table(rows).table, time.perf_counter() - start


def main() -> None:
    from distributed import Client
    from joblib import parallel_config

    timed(5)
    alone = {count: timed(count) for count in (50, 500, 2000)}
    for count, (_, seconds) in alone.items():
        print(f"{count} sites: {seconds:.2f} s")
    with (
        Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None),
        parallel_config("dask"),
    ):
        timed(100)
        table, seconds = timed(500)
    print(f"500 sites on Dask: {seconds:.2f} s; the same figures: {table.equals(alone[500][0])}")


if __name__ == "__main__":
    main()
