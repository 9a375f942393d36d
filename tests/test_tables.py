"""Points as people have them: their groups, their columns, their gaps and their files."""

import anndata
import families
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from scipy.spatial.distance import pdist
from sklearn import datasets
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score as ari
from sklearn.metrics.pairwise import haversine_distances
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import scale

import popout as po
from popout.cli import main
from popout.methods.layout import layout

FAR, FAR_TRUTH = families.blobs([(0, 0), (12, 0), (0, 12)], 200)


def run(*arguments):
    with pytest.raises(SystemExit) as stopped:
        main([str(each) for each in arguments])
    assert stopped.value.code == 0


def birds():
    """The beaks tell the kinds apart, and the masses hardly do."""
    points, truth = families.blobs([(0, 0, 0), (7, 0, 0.5), (7, -7, 2)], 110)
    frame = pd.DataFrame(points * (2, 1, 450) + (38, 18, 3700), columns=["beak", "depth", "mass"])
    return frame, truth


@pytest.mark.parametrize(("side", "each"), [(4, 50), (6, 100), (8, 60)])
def test_grids_of_overlapping_blobs_are_counted(side, each):
    points, truth = families.grid(side, each, seed=5)
    found = po.groups(po.Points(points)).labels
    assert abs(found.max() - side**2) <= 2 and ari(truth, found) > 0.9


def test_six_small_groups_of_embeddings():
    points, truth = families.simplex(6, 64, 10, 16)
    for metric in (None, "cosine"):
        assert ari(truth, po.groups(po.Points(points, metric=metric)).labels) == 1


def test_rounding_and_repeats_change_no_group():
    repeated = np.r_[:600, np.repeat(np.arange(0, 600, 60), 30)]
    for points, truth in (((FAR * 2).round() / 2, FAR_TRUTH), (FAR[repeated], FAR_TRUTH[repeated])):
        for k in (None, 3):
            assert ari(truth, po.groups(po.Points(points), k=k).labels) == 1


def test_few_structureless_tables_are_split():
    tables = [each for kind in families.structureless_points(7).values() for each in kind]
    splits = [po.groups(po.Points(each)).labels.max() > 1 for each in tables if len(each) < 2000]
    assert np.mean(splits) < 0.03


def test_islets_do_not_each_take_a_group_from_larger_ones():
    large, islets = (
        [(0, 0), (7, 0), (14, 0), (0, 30), (7, 30), (30, 15)],
        [(-15, 15), (45, 0), (45, 30)],
    )
    points, truth = families.blobs(large + islets, [100] * 6 + [14] * 3, 0)
    assert ari(truth[:600], po.groups(po.Points(points), k=6).labels[:600]) > 0.8


def test_two_outliers_take_no_group():
    points, truth = datasets.load_breast_cancer(return_X_y=True)
    scene = po.Points(scale(points))
    assert ari(truth, po.groups(scene, k=2).labels) > 0.68
    for seed in range(3):
        points = np.r_[
            families.blobs([(0, 0), (12, 0), (0, 12)], 200, seed)[0], [[99, 99], [99, 100]]
        ]
        assert ari(FAR_TRUTH, po.groups(po.Points(points), k=3).labels[:600]) == 1
    assert np.bincount(po.groups(scene, k=2, method="ncut").labels)[1:].min() == 2


def test_hundreds_of_groups_need_few_eigenvectors():
    points, truth = families.grid(15, 25, apart=9)
    found = po.groups(po.Points(points), k=225)
    assert found.labels.max() == 225 and ari(truth, found.labels) > 0.99


def test_unlike_units_are_scaled_and_the_report_says_so():
    frame, truth = birds()
    for given in (frame, frame.to_numpy()):
        found = po.groups(po.Points(given))
        assert ari(truth, found.labels) > 0.94 and "scaled" in found.report.notes[0]
    raw = po.groups(po.Points(frame, standardise=False), k=3)
    assert ari(truth, raw.labels) < 0.6 and not raw.report.notes
    assert np.ptp(po.Points(FAR * (1, 5), standardise=True).positions, axis=0) == pytest.approx(1)


@pytest.mark.parametrize(
    "given",
    [
        pd.DataFrame(FAR * (1000, 1), columns=["x", "y"]),
        pd.DataFrame(FAR * (1000, 1), columns=["length (mm)", "width (mm)"]),
        families.blobs([(10 * k, 0) for k in range(8)], 30)[0],
        np.random.default_rng(0).random((2000, 2)) * (60, 1),
        PCA().fit_transform(datasets.load_wine().data),
        datasets.load_digits().data,
        families.simplex(6, 64, 10, 16)[0],
    ],
    ids=[
        "coordinates",
        "one unit",
        "a row of blobs",
        "a strip",
        "components",
        "pixels",
        "embeddings",
    ],
)
def test_like_units_are_left_alone(given):
    np.testing.assert_array_equal(po.Points(given).positions, given)


@pytest.mark.parametrize("verb", [po.groups, po.figure])
def test_rows_with_gaps_keep_their_place(verb):
    holed = np.insert(FAR, [5, 300], [np.nan, 1], axis=0)
    whole = ~np.isnan(holed[:, 0])
    found = verb(po.Points(holed), po.MustLink([[0, 601]]))
    assert not found.labels[~whole].any() and "2 rows have a gap" in found.report.notes[0]
    np.testing.assert_array_equal(
        found.labels[whole], verb(po.Points(FAR), po.MustLink([[0, 599]])).labels
    )


def test_hints_on_rows_with_gaps_are_told():
    holed = po.Points(np.insert(FAR, 5, [np.nan, 1], axis=0))
    found = po.groups(holed, po.Marks({0: "oak", 5: "oak", 600: "ash"}))
    assert "a mark on a row with a gap is not used: 1 of 3" in found.report.notes
    for hint in (po.Marks({5: "oak", 600: "ash"}), po.MustLink([[0, 5]])):
        with pytest.raises(po.InputError, match="lies on a row with a gap"):
            po.groups(holed, hint)


def test_a_mostly_empty_column_is_named():
    frame = birds()[0].assign(remark=[1.0] + [np.nan] * 329)
    with pytest.raises(po.InputError, match="'remark'"):
        po.Points(frame)


def test_categories_are_used():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(300, 2))).assign(kind=random.choice(list("abc"), 300))
    assert ari(frame["kind"], po.groups(po.Points(frame)).labels) > 0.95


def test_a_flag_that_says_nothing_does_not_outweigh_far_groups():
    flags = np.random.default_rng(9).integers(2, size=600)
    for given in (
        pd.DataFrame(FAR).assign(sex=np.array(["m", "f"])[flags]),
        np.c_[FAR * (1, 500), flags],
    ):
        assert ari(FAR_TRUTH, po.groups(po.Points(given), k=3).labels) == 1


def test_text_that_is_mostly_numbers_is_numbers():
    frame = pd.DataFrame(FAR.round(1)).astype(str)
    frame.iloc[0, 0] = "?"
    np.testing.assert_array_equal(po.Points(frame).positions, FAR.round(1)[1:])
    frame.iloc[0, 0] = "about 2"
    with pytest.raises(po.InputError, match="'about 2'"):
        po.Points(frame)


def test_a_table_with_gaps_and_names_goes_through_the_command_line(tmp_path):
    frame, truth = birds()
    names = np.array(["Adélie", "=Gentoo", "Chinstrap"])[truth]
    frame.insert(0, "bird", [f"b{row}" for row in range(330)])
    frame.loc[3, "mass"] = np.nan
    frame.to_csv(table := tmp_path / "birds.csv", index=False, na_rep="NA")
    known = pd.DataFrame({"bird": frame["bird"], "class": names}).iloc[[0, 150, 300]]
    known.to_csv(marks := tmp_path / "known.csv", index=False)
    for given, out in (
        (marks, tmp_path / "out.csv"),
        (tmp_path / "out.csv", tmp_path / "again.csv"),
    ):
        run("groups", table, "--marks", given, "-o", out, "--overlay", tmp_path / "look.png")
        written = pd.read_csv(out, keep_default_na=False)
        assert written["label"][3] == "" and written["mass"][3] == "NA"
        assert (written["label"] == np.char.replace(names, "=", "'=")).mean() > 0.98


def test_names_come_back_as_names():
    marks = pd.Series([None] * 600, dtype=object)
    marks[[0, 200]] = "oak", "ash"
    found = po.groups(po.Points(FAR), po.Marks(marks), k=3)
    assert found.names.tolist() == np.array(["oak", "ash", "3"])[FAR_TRUTH].tolist()
    assert found.cut(k=2).class_names == {1: "ash", 2: "oak"}
    with pytest.raises(po.InputError, match="'figure' and 'ground'"):
        po.figure(po.Points(FAR), po.Marks(marks))
    with pytest.raises(po.InputError, match="one Marks"):
        po.groups(po.Points(FAR), po.Marks(marks), po.Marks([""] * 599 + ["elm"]))


def test_cosine_goes_by_direction():
    points, truth = families.simplex(4, 20, 50, 12)
    points *= np.random.default_rng(0).lognormal(0, 2, (200, 1))
    scene = po.Points(points, metric="cosine")
    np.testing.assert_allclose(pdist(scene.positions) ** 2 / 2, pdist(points, "cosine"), atol=1e-9)
    assert (
        ari(truth, po.groups(scene).labels)
        == 1
        > 2 * ari(truth, po.groups(po.Points(points)).labels)
    )


@pytest.mark.parametrize("other", [(-10, 170), (60, 20)])
def test_a_place_across_the_date_line_is_one_group(other):
    places, truth = families.blobs([(-17, 180), other], 200)
    places[:, 1] = (places[:, 1] + 180) % 360 - 180
    frame = pd.DataFrame(places[:, ::-1], columns=["Longitude", "Latitude"])
    for scene in (
        po.Points(frame),
        po.Points(places, metric="haversine"),
        po.Points(np.radians(places), metric="haversine"),
    ):
        assert ari(truth, po.groups(scene).labels) == 1
    near = 6371 * haversine_distances(np.radians(places[:200]))[np.triu_indices(200, 1)]
    np.testing.assert_allclose(pdist(scene.positions[:200]), near, rtol=0.03)


def documents(words):
    random, truth = np.random.default_rng(0), np.arange(900) % 3
    used = np.where(
        random.random((900, 40)) < 0.6,
        truth[:, None] * 200 + random.integers(200, size=(900, 40)),
        random.integers(words, size=(900, 40)),
    )
    return sp.csr_array(
        (np.ones(used.size), (np.repeat(np.arange(900), 40), used.ravel())), (900, words)
    ), truth


def test_sparse_rows_stay_sparse():
    rows, truth = documents(20_000_000)  # 144 GB if dense.
    scene = po.Points(rows, metric="cosine")
    assert sp.issparse(scene.coordinates) and ari(truth, po.groups(scene).labels) > 0.98


@pytest.mark.filterwarnings("ignore")
def test_h5ad_is_read_and_written_whole(tmp_path):
    counts, truth = documents(2000)
    cells = pd.DataFrame({"popout": truth}, pd.Index([f"c{k}" for k in range(900)], object))
    data = anndata.AnnData(sp.csr_matrix(counts), cells, uns={"about": "kept"})
    data.write_h5ad(source := tmp_path / "cells.h5ad")
    (marks := tmp_path / "known.csv").write_text("name,label\nc0,T\nc1,B\nc2,NK\n")
    run("groups", source, "--metric", "cosine", "--marks", marks, "-o", tmp_path / "out.h5ad")
    run("embed", source, "-n", 2, "-o", tmp_path / "vectors.h5ad")
    out = anndata.read_h5ad(tmp_path / "out.h5ad")
    assert (out.obs["popout_2"] == np.array(["T", "B", "NK"])[truth]).mean() > 0.98
    assert out.obs["popout"].tolist() == truth.tolist() and out.uns["about"] == "kept"
    assert (out.X != data.X).nnz == 0
    assert anndata.read_h5ad(tmp_path / "vectors.h5ad").obsm["X_popout"].shape == (900, 2)
    data.obsm["X_pca"] = families.simplex(3, 5, 300, 9)[0]
    data.write_h5ad(source)
    np.testing.assert_array_equal(po.read(source).coordinates, data.obsm["X_pca"])
    with pytest.raises(po.InputError, match="X, X_pca"):
        po.read(source, columns="X_umap")


def test_the_layout_keeps_many_groups_apart():
    digits, blocks = datasets.load_digits(return_X_y=True), families.block_model(2000, 10, 12, 2)
    for scene, truth in ((po.Points(digits[0]), digits[1]), (po.Graph(blocks[0]), blocks[1])):
        places = layout(scene.graph)
        judge = KNeighborsClassifier(15).fit(places[::2], truth[::2])
        assert judge.score(places[1::2], truth[1::2]) > 0.93


def test_groups_just_too_small_pair_up():
    points, _ = families.blobs([(0, 0), (20, 0), (0, 20), (20, 20)], 250)
    assert np.bincount(po.groups(po.Points(points), min_size=251).labels).tolist() == [0, 500, 500]


@pytest.mark.parametrize("seed", [3, 5, 9])
def test_a_heavy_tail_is_no_group(seed):
    points = np.random.default_rng(seed).lognormal(0, 1.5, (1000, 3))
    assert po.groups(po.Points(points)).labels.max() == 1


@pytest.mark.parametrize("case", ["wine", "blobs"])
def test_asking_for_the_count_that_was_found_gives_the_same_groups(case):
    if case == "wine":
        points, truth = datasets.load_wine(return_X_y=True)
    else:
        points, truth = families.simplex(3, 3, 200, 4, seed=1)
    found = po.groups(scene := po.Points(points))
    assert found.labels.max() == 3 and ari(truth, found.labels) > 0.85
    for again in (po.groups(scene, k=3), found.cut(k=3)):
        assert np.array_equal(again.labels, found.labels)


def test_standardised_columns_that_seldom_leave_zero_add_no_noise():
    pixels, digits = datasets.load_digits(return_X_y=True)
    assert ari(digits, po.groups(po.Points(scale(pixels)), k=10).labels) > 0.7


def test_rounded_groups_along_a_diagonal_stay_whole():
    truth = np.repeat([0, 1, 2], 400)
    values = np.random.default_rng(4).normal(15 * truth, 3).round()
    assert ari(truth, po.groups(po.Points(np.c_[values, 2 * values])).labels) > 0.9
