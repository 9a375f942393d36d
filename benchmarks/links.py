"""True links and labels on points and graphs."""

import linked_scenes
import numpy as np
import scipy.sparse as sp
import sets
from common import table
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

import popout as po

COUNTS = (10, 100, 1000)
LINK_DRAWS = 3
JOINS = (
    "One join",
    "In pairs",
    "Into two",
    "Most into one",
    "Up to 3 links a join",
    "Up to 10",
    "Two sets",
)
HELD_OUT = (3, 4, 5)  # The seeds of `linked_scenes` that no number was fitted on.


def overlapping_blobs(size, centres, seed=0):
    points, truth = make_blobs(size, centers=centres, random_state=seed)
    return po.Points(points), truth


def block_model(size, blocks, within, between, seed=0):
    """`within` and `between` are mean degrees."""
    random, truth = np.random.default_rng(seed), np.arange(size) % blocks
    chances = np.where(truth == truth[:, None], within, between / (blocks - 1)) * blocks / size
    upper = np.triu(random.random((size, size)) < chances, 1)
    return po.Graph(sp.csr_array(upper | upper.T)), truth


def true_links(truth, count, kind, seed):
    """Random pairs with their true relation: of either `kind`, or "must" or "cannot" alone."""
    pairs = np.random.default_rng(seed).integers(len(truth), size=(100 * count, 2))
    pairs = pairs[pairs[:, 0] != pairs[:, 1]]
    same = truth[pairs[:, 0]] == truth[pairs[:, 1]]
    chosen = np.flatnonzero({"either": same | True, "must": same, "cannot": ~same}[kind])[:count]
    pairs, same = pairs[chosen], same[chosen]
    return po.MustLink(pairs[same]), po.CannotLink(pairs[~same])


def corrective_links(truth, found, count, kind, seed):
    """Random pairs among those that were `found` wrongly parted ("must") or joined ("cannot")."""
    pairs = np.random.default_rng(seed).integers(len(truth), size=(20_000, 2))
    same, joined = (each[pairs[:, 0]] == each[pairs[:, 1]] for each in (truth, found))
    is_wrong = (same != joined) & (same == (kind == "must"))
    return {"must": po.MustLink, "cannot": po.CannotLink}[kind](pairs[is_wrong][:count])


def joining_links(found, hosts, seed, most=1, as_sets=False):
    """Must-links between any members of the groups that share one of the `hosts`; and the groups
    that are meant. A join has up to `most` pairs, or a set up to `most` members of each group."""
    random = np.random.default_rng(seed)
    hosts, pairs, sets = random.permutation(hosts), [], []

    def members(group, count):
        return random.choice(np.flatnonzero(found == group), count)

    for host in np.flatnonzero(np.bincount(hosts) > 1):
        own = np.flatnonzero(hosts == host) + 1
        counts = random.integers(most, size=len(own)) + 1
        sets.append(np.concatenate([*map(members, own, counts)]))
        for place in range(1, len(own)):
            ends = own[place], own[random.integers(place)]
            pairs += zip(*(members(each, counts[place]) for each in ends), strict=True)
    return po.MustLink(sets=sets) if as_sets else po.MustLink(pairs), hosts[found - 1]


def small_sets(data):
    """Each of up to 4,000 points or nodes, with its truth."""
    scenes = vector_sets(data)
    tables, networks = sets.tables(data / "more-clusters"), sets.networks(data)
    scenes |= {name: (po.Points(points), truth) for name, (points, truth) in tables.items()}
    scenes |= {name: (po.Graph(edges), truth) for name, (edges, truth) in networks.items()}
    return [each for each in scenes.values() if each[0].size <= 4000]


def sets_with_errors(data):
    """Each with its truth and what was found."""
    for scene, truth in small_sets(data):
        if adjusted_rand_score(truth, found := po.groups(scene).labels) <= 0.97:
            yield scene, truth, found


def corrective(data):
    changes = {(kind, count): [] for kind in ("must", "cannot") for count in (1, 3, 10)}
    for scene, truth, found in sets_with_errors(data):
        before = adjusted_rand_score(truth, found)
        for (kind, count), own in changes.items():
            for seed in (10, 11, 12):
                hint = corrective_links(truth, found, count, kind, seed)
                own.append(adjusted_rand_score(truth, po.groups(scene, hint).labels) - before)
    rows = [
        [*key, np.mean(own), np.greater(own, 0.05).sum(), np.less(own, -0.05).sum(), len(own)]
        for key, own in changes.items()
    ]
    header = ["Links", "Count", "Change in ARI", "Gain over 0.05", "Lose over 0.05", "Runs"]
    table("True links on errors, not told k", header, rows)


def changes_by_links(scene, truth, seed):
    """The change in ARI under each way of linking."""
    changes = {}
    for k in (None, len(np.unique(truth))):
        found = po.groups(scene, k=k).labels
        asked = [("must", 10)] if k else [("must", 1), ("must", 3), ("must", 10), ("cannot", 10)]
        hints = {
            f"{count} {kind}": [corrective_links(truth, found, count, kind, seed)]
            for kind, count in asked
        } | {"30 random": true_links(truth, 30, "either", seed)}
        for name, own in hints.items():
            after = adjusted_rand_score(truth, po.groups(scene, *own, k=k).labels)
            changes[name + ", told k" * bool(k)] = after - adjusted_rand_score(truth, found)
    return changes


def planted_links(_):
    runs = {}
    for seed in HELD_OUT:
        for fault, scene, truth in linked_scenes.scenes(seed):
            runs.setdefault(fault, []).append(changes_by_links(scene, truth, seed))
    rows = []
    for fault, own in runs.items():
        columns = np.array([list(each.values()) for each in own]).T
        cells = (f"{each.mean():.3f} ({(each < -0.05).sum()})" for each in columns)
        rows.append([fault, len(own), *cells])
    table("Change in ARI (runs that lose over 0.05)", ["Fault", "Scenes", *own[0]], rows)


def ways_to_join(count):
    """Each group's host; the most links for a join; and whether they come as sets."""
    groups = np.arange(count)
    one, most = np.maximum(groups, 1), np.maximum(groups, 2 * count // 3)
    ways = [(each, 1, False) for each in (one, groups // 2, groups % 2, most)]
    ways += [(most, 3, False), (most, 10, False), (groups % 2, 3, True)]
    named = zip(JOINS, ways, strict=True)
    return {name: way for name, way in named if 1 < len(set(way[0])) < count}


def scores_by_joins(scene, seed):
    """The ARI with the groups that are meant, for each way of joining."""
    found, scores = po.groups(scene).labels, {}
    for name, (hosts, *style) in ways_to_join(found.max()).items():
        hint, meant = joining_links(found, hosts, seed, *style)
        for k in (None, len(set(hosts))):
            scores[name, bool(k)] = adjusted_rand_score(meant, po.groups(scene, hint, k=k).labels)
    return scores


def joins(data):
    planted = [each for seed in HELD_OUT for each in linked_scenes.scenes(seed)]
    kinds = {
        "Clear groups": [scene for fault, scene, _ in planted if fault == "strays"],
        "Groups that overlap": [scene for fault, scene, _ in planted if fault == "overlap"],
        "The sets of `corrective`": [scene for scene, _, _ in sets_with_errors(data)],
    }
    rows = []
    for kind, scenes in kinds.items():
        runs = [scores_by_joins(scene, 100 + place) for place, scene in enumerate(scenes)]
        for is_told in (False, True):
            columns = ([own[n, is_told] for own in runs if (n, is_told) in own] for n in JOINS)
            cells = (f"{np.mean(c):.2f} ({np.greater(c, 0.95).sum()} of {len(c)})" for c in columns)
            rows.append([kind + ", told k" * is_told, *cells])
    table("ARI with the groups that were meant (runs over 0.95)", ["Scenes", *JOINS], rows)


def vector_sets(data):
    return {name: (po.Points(X), truth - 1) for name, (X, truth) in sets.vectors(data).items()}


def links(data):
    scenes = {
        "three blobs": overlapping_blobs(600, [(0, 0), (3.5, 0), (1.75, 3)]),
        "four blobs": overlapping_blobs(2000, [(0, 0), (4, 0), (0, 4), (4, 4)]),
        "three blocks": block_model(900, 3, 8, 5.5),
        "five blocks": block_model(2000, 5, 8, 6),
    } | vector_sets(data)
    rows = []
    for name, (scene, truth) in scenes.items():

        def ari(*biases, scene=scene, truth=truth):
            return adjusted_rand_score(truth, po.groups(scene, *biases, k=truth.max() + 1).labels)

        for kind in ("either", "must", "cannot"):
            scores = np.array(
                [
                    [ari(*true_links(truth, n, kind, seed)) for seed in range(LINK_DRAWS)]
                    for n in COUNTS
                ]
            )
            rows.append([name, kind, ari(), *scores.mean(axis=1), scores.min() - ari()])
    table("ARI with true links, told k", ["Scene", "Links", "None", *COUNTS, "Worst draw"], rows)
