import pytest

import hpwidgets as hp


@pytest.fixture(scope="module")
def town():
    return hp.simulate_population()


@pytest.fixture(scope="module")
def survey(town):
    return town.survey()


@pytest.fixture
def table(town):
    return town.table()
