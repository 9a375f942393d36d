"""Fit `JoinOdds` in src/popout/fitted/groups.py: python benchmarks/fit_joins.py FOLDER

Links that join groups, links on errors and random true links are each solved twice: with the linked
groups joined, and without. A logistic regression learns from the links' traits which was better, on
every other set of `corrective` and on the generated scenes of seeds 0 to 2.
"""

import sys
from pathlib import Path
from unittest.mock import patch

import linked_scenes
from fit_link_odds import HARM, remembered
from fitting import write_back
from links import corrective_links, joining_links, sets_with_errors, true_links, ways_to_join
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import adjusted_rand_score

import popout as po
from popout.engine.threads import single_threaded_blas
from popout.fitted import groups as fitted
from popout.methods.groups import joining
from popout.verbs.division import Division


def on_errors(scene, truth, draws):
    """Each case is its links, the groups that are meant, and k."""
    count = len(set(truth))
    for k in (None, count)[: 1 + (count < po.groups(scene).labels.max())]:
        found = po.groups(scene, k=k).labels
        for seed in range(draws):
            for links in (1, 3, 10, 20):
                yield corrective_links(truth, found, links, "must", seed), truth, k
        for links in (10, 100, 1000):
            yield true_links(truth, links, "must", 0)[0], truth, k


def on_joins(scene, seed):
    found = po.groups(scene).labels
    for turn, (hosts, *style) in enumerate(ways_to_join(found.max()).values(), seed):
        k = None if turn % 3 else len(set(hosts))
        yield *joining_links(found, hosts, seed, *style), k


def outcome(scene, hint, meant, k):
    """The links' traits, and what joining gains; or None if they could join nothing."""
    scores = []
    for odds in (1, -1):
        with patch.object(joining, "log_odds", return_value=odds) as asked:
            scores.append(adjusted_rand_score(meant, po.groups(scene, hint, k=k).labels))
        if not asked.called:
            return None
    return asked.call_args.args[0], scores[0] - scores[1]


def examples(data):
    """Each with its traits, whether joining was better, and how much that matters."""
    scenes = [("", scene, truth) for scene, truth, _ in list(sets_with_errors(data))[::2]]
    scenes += [each for seed in (0, 1, 2) for each in linked_scenes.scenes(seed)]
    for place, (fault, scene, truth) in enumerate(scenes):
        cases = [(HARM, each) for each in on_errors(scene, truth, 3 - 2 * bool(fault))]
        if fault in ("", "overlap", "fringe"):  # The other faults have the same scenes.
            cases += [(1, each) for each in on_joins(scene, place)]
        for harm, case in cases:
            if found := outcome(scene, *case):
                yield found[0], found[1] > 0, max(found[1], -harm * found[1])


def main(data):
    Division.cut = remembered(Division.cut)
    traits, is_better, weights = zip(*examples(data), strict=True)
    model = LogisticRegression(C=3, fit_intercept=False, max_iter=3000)
    model.fit([list(each.values()) for each in traits], is_better, weights)
    for name, value in zip(traits[0], model.coef_[0], strict=True):
        write_back(fitted.JOIN_ODDS, name, f"{value:.2f}")
        print(name, f"{value:.2f}")


if __name__ == "__main__":
    with single_threaded_blas():
        main(Path(sys.argv[1]))
