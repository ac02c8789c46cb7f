"""Each formula against a simulated town, and the sum of them against its size."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hpwidgets as hp

PEOPLE = 100_000


def totalling(total):
    return hp.read_hot_spots(pd.DataFrame({"count": [total // 2, total - total // 2]}))


def tally(numbers):
    return {k: n for k, n in enumerate(np.bincount(numbers).tolist()) if n}


@pytest.fixture(scope="module")
def uses():
    return 1 + np.random.default_rng(1).poisson(1.2, PEOPLE)


@pytest.mark.parametrize("asked", ["hot spots", "population"])
def test_people_who_use_several_places_are_counted_once(uses, asked):
    answers, spots = np.repeat(uses, uses) if asked == "hot spots" else uses, totalling(uses.sum())
    assert hp.mapping_size(spots, sites_used=tally(answers), asked=asked).estimate == pytest.approx(
        PEOPLE
    )
    q, m = (answers > 1).mean(), answers[answers > 1].mean()
    assert hp.mapping_size(spots, several=q, sites_each=m, asked=asked).estimate == pytest.approx(
        PEOPLE, rel=0.01
    )
    if asked == "hot spots":  # The usual formula, with the plain mean of their number, falls short.
        assert uses.sum() * (1 - q + q / m) < 0.93 * PEOPLE


def test_where_all_who_use_several_use_two_the_usual_formulas_hold():
    found = [
        hp.mapping_size(totalling(1000), several=0.4, sites_each=2, asked=a).estimate
        for a in ("hot spots", "population")
    ]
    assert found == pytest.approx([800, 1000 / 1.4], rel=1e-4)


@pytest.mark.parametrize("shape", [0.5, 1, 10])
def test_turnover_holds_however_durations_are_spread(shape):
    rng = np.random.default_rng(1)
    start = rng.uniform(-200, 3, 2_000_000)
    end = start + rng.gamma(shape, 4 / shape, len(start))
    now, ever = int(((start < 0) & (end > 0)).sum()), (end > 0).sum()
    found = hp.mapping_size(totalling(now), years=3, duration=(4, 3, 5))
    assert found.estimate == pytest.approx(ever, rel=0.01) and found.at_one_time.estimate == now
    assert found.confidence == 0


def test_unvisited_places_are_unbiased_by_kind_by_chance_and_by_number():
    rng = np.random.default_rng(1)
    table = pd.DataFrame(
        {"kind": np.repeat(["bar", "street"], 60), "count": rng.poisson(np.repeat([30, 5], 60))}
    )
    totals = []
    for _ in range(200):
        chosen = np.concatenate([rng.permutation(60)[:30], 60 + rng.permutation(60)[:10]])
        blanked = table.assign(count=table["count"].where(table.index.isin(chosen)))
        totals.append(hp.mapping_size(hp.read_hot_spots(blanked)).estimate)
    assert np.mean(totals) == pytest.approx(table["count"].sum(), rel=0.005)
    sampled = table.loc[chosen].assign(chance=np.repeat([1 / 2, 1 / 6], [30, 10]))
    assert hp.mapping_size(hp.read_hot_spots(sampled)).estimate == pytest.approx(totals[-1])
    assert (
        hp.mapping_size(hp.read_hot_spots(table[:30], listed_in_all=60)).estimate
        == 2 * table["count"][:30].sum()
    )


@pytest.mark.parametrize("columns", [{}, {"low": "", "high": ""}, {"count": ""}])
def test_all_corrections_together_recover_and_cover_the_towns_size(columns):
    found = []
    for town in (hp.simulate_mapping(seed=seed) for seed in range(80)):
        shares = {
            key: getattr(town, key) for key in ("on_list", "present", "use_sites", "sites_used")
        }
        found.append(
            hp.mapping_size(hp.read_hot_spots(town.table, **columns), asked="hot spots", **shares)
        )
    assert np.mean([one.estimate for one in found]) == pytest.approx(3000, rel=0.04)
    assert np.mean([one.lower < 3000 < one.upper for one in found]) > 0.87


@given(st.lists(st.integers(1, 60), min_size=2, max_size=30), st.floats(0.1, 0.9))
def test_the_steps_add_up_and_an_uncertain_one_widens_the_interval(counts, share):
    spots = hp.read_hot_spots(pd.DataFrame({"low": counts, "high": [2 * n for n in counts]}))
    found = hp.mapping_size(spots, use_sites=(share, share - 0.08, share + 0.08))
    first, last = found.steps
    assert found.table["added"].sum() == pytest.approx(found.estimate) == 1.5 * sum(counts) / share
    assert last.upper / last.lower > first.upper / first.lower


@pytest.mark.parametrize(
    "text",
    [
        "spot,min,max\nA,10,20\nB,1000,1400\nC,,",
        "Mapping 2025\n\nVenue;Minimum;Maximum\nA;10;20\nB;1.000;1 400\nC;;\nTotal;1010;1420",
        "N,spot,min,max,age_min,age_max\n1,A,10,20,18,40\n2,B,1000,1400,18,45\n3,C,,,,",
        "spot,count\nA,15\nTotal North,15\nB,1200\nC,\nSouth total,1200\n,1215",
        'Hot spot,Range\nA,10-20\nB,"1,000 to 1,400"\nC,n/a',
    ],
)
def test_lists_as_people_type_them(text):
    assert hp.mapping_size(hp.read_hot_spots(text)).estimate == pytest.approx(1215 * 1.5)


def test_counts_calibrate_ranges_also_beside_gaps_and_unlisted_places():
    table = hp.simulate_mapping().table
    size = hp.mapping_size(hp.read_hot_spots(table)).estimate
    assert hp.mapping_size(hp.read_hot_spots(table, listed_in_all=256)).estimate == pytest.approx(
        2 * size
    )
    table[["low", "high"]] *= 2.0
    table.loc[[0, 4], ["low", "high"]] = np.nan
    assert hp.mapping_size(hp.read_hot_spots(table)).estimate == pytest.approx(size, rel=0.02)
    assert (
        hp.mapping_size(
            hp.read_hot_spots("spot,count,chance\nA,10,.5\nB,30,.5\nC,,.5\nD,,.5")
        ).estimate
        == 160
    )


def test_counts_alone_have_no_interval_and_no_name_is_kept():
    spots = hp.read_hot_spots("name,count\nSecret bar,10\nSecret bar,20")
    found = hp.mapping_size(spots)
    assert found.lower is None and "no interval" in repr(found) and "rows 2 and 3" in repr(found)
    assert "Secret" not in repr(vars(spots)) + repr(found) + hp.plot(found).to_json()


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        ("spot,count\nA,10\nB,closed", {}, 'row 3, column "count": Enter a number'),
        ("spot,count\nA,10\nB,999", {}, "looks like a code"),
        ("low,high\n5,10\n9,3", {}, "row 3.*low one first"),
        ("kind,count\nbar,1\nbar,2\nstreet,4\nstreet,", {}, 'kind "street"'),
        ("spot,count\nA,10", {"several": 0.4, "sites_each": 2}, "who was asked"),
        ("spot,count\nA,10", {"several": 0.4}, "or both the share"),
        ("spot,count\nA,10", {"present": 80}, "Write seventy percent"),
        ("spot,count\nA,10", {"present": (0.8, (0.7, 0.9))}, "give a number"),
        ("spot,count\nA,10", {"years": 1}, "mean duration"),
    ],
)
def test_refusals(text, options, words):
    with pytest.raises(hp.InputError, match=words):
        hp.mapping_size(hp.read_hot_spots(text), **options)


@pytest.mark.parametrize(
    "table",
    [
        "count\n10\n\n20\n\n30\n",
        "low,high\n5,15\n,\n15,25\n,\n25,35\n",
        pd.DataFrame({"count": [10, None, 20, None, 30]}),
    ],
)
def test_unvisited_places_do_not_vanish_from_a_table_of_figures_alone(table):
    with pytest.raises(hp.InputError, match="row 3: it is empty"):
        hp.read_hot_spots(table)
    assert hp.mapping_size(hp.read_hot_spots(table, listed_in_all=5)).estimate == pytest.approx(100)


def test_empty_rows_at_the_end_of_such_a_table_are_warned_of():
    assert "cannot be seen" in hp.read_hot_spots("count\n10\n20\n30\n\n\n").notes[0]
    assert not hp.read_hot_spots("spot,count\nA,10\n\nB,20\n").notes
