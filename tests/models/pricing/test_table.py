"""Markets from a user's table. The items here are made up."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import abm
from abm import InputError
from abm.models.pricing.sellers import SellerRule
from tests.models.pricing.markets import liar, noisy, rounds_of
from tests.support import assert_conforms, assert_mean, finals, setup_of

DIAMONDS = Path(__file__).parents[4] / "shared" / "data" / "items_diamonds.csv"


@pytest.fixture
def flats():
    rng = np.random.default_rng(1)
    area, town = rng.integers(20, 200, 400), rng.choice(["Ash", "Elm", "Oak"], 400)
    rent = 100 + 8 * area + 300 * (town == "Elm")
    return pd.DataFrame({"area": area, "town": town, "rent": rent})


@pytest.fixture
def build(tmp_path):
    def setup(frame, rounds=3000, seller="robust", buyer="rational", **keys):
        frame.to_csv(path := tmp_path / f"{len(list(tmp_path.iterdir()))}.csv", index=False)
        features = [column for column in frame if column != "rent"]
        items = {"kind": "table", "path": path, "features": features, "value": "rent", **keys}
        return setup_of("pricing", rounds=rounds, market=items, seller=seller, buyer=buyer)

    return setup


def share(setup, replications=16):
    played = finals(setup, replications)
    return played["revenue"].sum() / played["value"].sum()


def spoilt(frame, column, row, cell):
    frame = frame.astype({column: object})
    frame.loc[row, column] = cell
    return frame


def test_rows_are_drawn_evenly_and_sums_are_in_the_tables_units(flats, build):
    played = finals(build(flats.sort_values("rent"), rounds=20), 2000)
    assert_mean(played["value"] / 20, flats.rent.mean())
    np.testing.assert_allclose(played["regret"] + played["revenue"], played["value"])


def test_linear_values_with_an_intercept_and_text_are_learnt(flats, build):
    assert share(build(flats, 10_000)) > 0.95
    assert share(build(flats, seller="ellipsoid")) > 0.95
    assert share(build(flats, 10_000, buyer=liar(200, "decoy"))) > 0.85


def test_curved_and_scattered_values_beat_the_best_single_price(flats, build):
    scatter = np.random.default_rng(2).lognormal(0, 0.2, len(flats))
    setup = build(flats.assign(rent=flats.rent**2 * scatter), 10_000)
    assert share(setup) > 1.5 * setup.facts()["market"]["single_price"]["share"]


def test_no_replication_freezes_before_the_scatter_is_averaged_out(flats, build):
    scatter = np.random.default_rng(2).lognormal(0, 0.3, len(flats))
    played = finals(build(flats.assign(rent=flats.rent**2 * scatter), 10_000), 200)
    shares = played["revenue"] / played["value"]
    assert shares.min() > np.median(shares) - 0.03


def test_values_that_grow_exponentially_are_followed(flats, build):
    assert share(build(flats.assign(rent=np.exp(flats.rent / 700)), 10_000)) > 0.85


@pytest.mark.parametrize(
    ("allowed", "price", "sales"), [(None, 4, 3), ([0, 3], 3, 3), ([5, 20], 9, 1)]
)
def test_the_best_single_price_is_found_within_the_range(build, allowed, price, sales):
    setup = build(pd.DataFrame({"area": [1, 2, 3, 4], "rent": [1, 4, 4, 9]}), price_range=allowed)
    assert setup.facts()["market"]["single_price"] == {"price": price, "share": price * sales / 18}


def test_units_make_no_difference(flats, build):
    plain = finals(build(flats, 300, buyer=noisy(20), tolerance=50), 4)
    other = flats.assign(area=flats.area * 1e9 + 7, rent=flats.rent * 1024)
    scaled = finals(build(other, 300, buyer=noisy(20 * 1024), tolerance=50 * 1024), 4)
    np.testing.assert_allclose(scaled["revenue"], plain["revenue"] * 1024, rtol=1e-6)
    np.testing.assert_array_equal(scaled["ball_loss"], plain["ball_loss"])


def test_copies_and_constants_are_left_out_with_a_note(flats, build):
    setup = build(flats.assign(copy=flats.area, one=1, country="Here"))
    assert setup.problem.dimension == 4
    notes = " ".join(setup.notes())
    assert all(part in notes for part in ("'one' is constant", "'country' is constant", "out 1 of"))
    assert share(setup, 256) == pytest.approx(share(build(flats), 256), abs=0.005)


def test_the_seller_learns_nothing_from_the_values_but_their_range(flats, build):
    def first_offers(frame):
        return next(rounds_of(build(frame, price_range=[0, 5000]), 50)).nature.offer.price

    other = flats.assign(rent=flats.rent.to_numpy()[::-1] / 3)
    np.testing.assert_array_equal(first_offers(flats), first_offers(other))
    ours, theirs = (build(frame, price_range=[0, 5000]) for frame in (flats, other))
    assert ours.problem == theirs.problem
    np.testing.assert_array_equal(ours.market.items, theirs.market.items)


def test_a_price_range_binds_and_may_be_far_too_wide(flats, build):
    for model in rounds_of(build(flats, 100, price_range=[500, 900]), 8):
        assert ((model.nature.offer.price >= 500 / 900) & (model.nature.offer.price <= 1)).all()
    for highest in 1e6, 1e8, 1e10:
        assert share(build(flats, 10_000, price_range=[0, highest])) > 0.85


def test_rows_with_missing_cells_are_dropped_and_counted(flats, build):
    gappy = spoilt(spoilt(spoilt(flats, "area", [3, 4], "NA"), "rent", 4, " "), "rent", 9, "")
    setup = build(gappy)
    assert "Dropped 3 of 400 rows" in setup.notes()[1]
    assert setup.facts()["market"]["dropped"] == 3
    np.testing.assert_array_equal(setup.market.items, build(flats.drop([3, 4, 9])).market.items)


@pytest.mark.parametrize("order", [1, -1])
def test_a_row_of_totals_is_no_item(flats, build, order):
    total = pd.DataFrame([{"area": flats.area.sum(), "town": "Sum", "rent": flats.rent.sum() + 1}])
    setup = build(pd.concat([spoilt(flats, "area", 3, "#DIV/0!"), total][::order]))
    assert "is a total" in setup.notes()[1]
    np.testing.assert_array_equal(setup.market.values, flats.rent.drop(3))


def test_subtotals_are_no_items(flats, build):
    groups = [
        pd.concat([each, pd.DataFrame([{"town": f"{town} total", "rent": each.rent.sum()}])])
        for town, each in flats.groupby("town")
    ]
    setup = build(pd.concat(groups).fillna(1))
    assert "3 rows are totals" in setup.notes()[1]
    assert sorted(setup.market.values) == sorted(flats.rent)


def test_categories_ignore_case_and_may_be_numbers(flats, build):
    clean = build(flats).market.items
    typed = flats.assign(town=np.where(flats.index % 2, flats.town.str.upper() + " ", flats.town))
    np.testing.assert_array_equal(build(typed).market.items, clean)
    assert "categories, not numbers: 'town' (3)." in build(typed).notes()[-1]
    coded = flats.assign(town=flats.town.map({"Ash": 1, "Elm": 2, "Oak": 3}))
    np.testing.assert_array_equal(build(coded, categorical=["town"]).market.items, clean)


@pytest.mark.parametrize(
    ("column", "cell", "message"),
    [
        ("area", "inf", "row 7: column 'area' holds 'inf'; it should be a number"),
        ("area", "large", "row 7: column 'area' holds 'large'.*categorical"),
        ("rent", "ask", "row 7: column 'rent' holds 'ask'; it should be a number"),
        ("rent", -5, "row 7: the value -5 is negative"),
    ],
)
def test_a_bad_cell_is_named(flats, build, column, cell, message):
    with pytest.raises(InputError, match=message):
        build(spoilt(flats, column, 5, cell))


def test_unusable_columns_are_refused(flats, build):
    names = [f"flat {n}" for n in range(800)]
    for frame, keys, message in [
        (flats.assign(area=3, town="Ash"), {}, "every feature is constant"),
        (flats.assign(area=""), {}, "400 of the 400 rows .* lack a number .400 in 'area'"),
        (flats.assign(rent=0), {}, "every value"),
        (pd.concat([flats, flats]).assign(name=names), {}, "leave out 'name'"),
        (flats, {"features": ["area", "rent"]}, "must not see"),
        (flats, {"features": ["aera"]}, "area"),
        (flats, {"categorical": ["floor"]}, "not a feature"),
        (flats, {"price_range": [9, 3]}, "lowest price first"),
    ]:
        with pytest.raises(InputError, match=message):
            build(frame, **keys)


@pytest.mark.parametrize(
    "kind", sorted(SellerRule.kinds.keys() - {"binary_search", "kleinberg_leighton"})
)
def test_every_seller_conforms_on_a_table(flats, build, kind):
    seller = {"kind": kind, **({"budget": 0} if kind == "corpv" else {})}
    setup = build(flats.assign(rent=flats.rent**2), 10, seller, liar(2, "decoy"))
    assert all(np.isfinite(column).all() for column in assert_conforms(setup, 8).values())


def test_the_report_compares_with_the_single_price(flats, build, tmp_path):
    items = build(flats).market.describe()
    abm.run(
        {"model": "pricing", "rounds": 50, "replications": 2, "market": items}, tmp_path / "o", 1
    )
    assert "best single price" in (tmp_path / "o" / "report.html").read_text("utf-8")


@pytest.mark.skipif(not DIAMONDS.exists(), reason="the diamonds table is not distributed")
@pytest.mark.parametrize(
    ("features", "least"),
    [
        ("carat", 0.618),
        ("carat cut color clarity", 0.677),
        ("carat cut color clarity depth table x y z", 0.702),
    ],
)
def test_diamonds_earn_no_less_than_the_last_release_did(features, least):
    items = {"kind": "table", "path": DIAMONDS, "features": features.split(), "value": "price"}
    setup = setup_of("pricing", rounds=20_000, market=items)
    single = setup.facts()["market"]["single_price"]
    assert (single["price"], round(single["share"], 3)) == (4112, 0.366)
    assert share(setup) >= least
