from collections import Counter

import pytest

from care_etl.evaluation.statistics import kappa, z_test


def test_the_z_test_pools_the_two_figures():
    assert z_test(0.6, 0.4, 50) == pytest.approx((2, 0.0455), abs=1e-4)
    assert z_test(1, 1, 50) == (0, 1)


def test_kappa_discounts_chance():
    assert kappa(Counter({("a", "a"): 20, ("a", "b"): 5, ("b", "a"): 10, ("b", "b"): 15})) == pytest.approx(0.4)
    assert kappa(Counter({(None, None): 9})) is None
