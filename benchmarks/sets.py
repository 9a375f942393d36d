"""The networks and point sets with known groups. Truth counts from 1, and 0 is not scored."""

import numpy as np
import pandas as pd
from families import from_ends
from sklearn.metrics import adjusted_rand_score


def ari(truth, labels):
    return adjusted_rand_score(truth[truth > 0], labels[truth > 0])


def networks(data):
    sets = {}
    for path in sorted((data / "networks").glob("*.edges.csv")):
        truth = pd.read_csv(str(path).replace(".edges.", ".truth."))
        ends = pd.Index(truth.iloc[:, 0]).get_indexer(
            pd.read_csv(path).iloc[:, :2].to_numpy().ravel()
        )
        graph = from_ends(len(truth), ends[::2], ends[1::2])
        sets[path.name.split(".")[0]] = graph, pd.factorize(truth.iloc[:, 1])[0] + 1
    return sets


def vectors(data):
    files = {path.stem: np.load(path) for path in sorted((data / "vectors").glob("*.npz"))}
    return {
        name: (file["X"].astype(float), np.unique(file["y"], return_inverse=True)[1] + 1)
        for name, file in files.items()
    }


def tables(folder):
    frames = {path.stem: pd.read_csv(path) for path in sorted(folder.glob("*.csv"))}
    return {
        name: (frame.drop(columns="truth").to_numpy(float), frame["truth"].to_numpy())
        for name, frame in frames.items()
    }


def point_sets(data):
    return {"vectors": vectors(data)} | {
        name: tables(data / name) for name in ("more-clusters", "clusters")
    }
