"""Masking."""

import numpy as np

import recleak
from benchmarks.harness import data_folder, table
from recleak.core.seeds import generator
from recleak.metrics import Answers, get_metric
from recleak.models.item_neighbours import popular_items
from recleak.privacy.cells import Cells
from recleak.privacy.sweep import UtilityTest

SEEDS = range(3)
ITEMS = 1500


def ease(gram, users):
    inverse = np.linalg.inv(gram + 0.4 * users * np.eye(len(gram), dtype=np.float32))
    return np.eye(len(gram), dtype=np.float32) - inverse / inverse.diagonal()


def nearest_items(gram, users):
    length = np.sqrt(gram.diagonal())
    cosine = gram / (np.outer(length, length) + 10) * (1 - np.eye(len(gram), dtype=np.float32))
    return cosine * (cosine >= np.sort(cosine, axis=0)[-50])


def pure_svd(gram, users):
    vectors = np.linalg.eigh(gram)[1][:, -16:]
    return vectors @ vectors.T


def ndcg(scores, known, hidden, relevant):
    scores, asked = np.where(known, -1e9, scores), relevant > 0
    top = np.argpartition(scores[asked], -10, axis=1)[:, -10:]
    labels, ranked = (np.take_along_axis(each[asked], top, 1).ravel() for each in (hidden, scores))
    answers = Answers(labels, 10 * np.arange(len(top) + 1), relevant[asked])
    return get_metric("ndcg@10").score(answers, ranked)


def lifts_kept(truth, scheme):
    is_hidden = generator(0, "hidden").random(len(truth)) < 0.2
    train, test = truth.where(~is_hidden), truth.where(is_hidden)
    items = popular_items(train.per_item, ITEMS)

    def rows(cells):
        return cells.matrix(np.ones(len(cells)))[:, items].toarray()

    known = rows(train)
    case = known > 0, rows(test), test.per_user

    def lifts(release):
        shown = rows(release)
        gram = shown.T @ shown * np.float32(len(known) / len(shown))
        models = (fit(gram, len(known)) for fit in (ease, nearest_items, pure_svd))
        return np.array([ndcg(known @ model, *case) for model in models]) - popularity

    popularity = ndcg(train.per_item[items], *case)
    masked = [lifts(scheme.mask(train, recleak.Key.from_seed(seed))) for seed in SEEDS]
    return np.mean(masked, axis=0) / lifts(train)


def default_release():
    """The release that `mask` picks.

    Membership is the AUC of the strongest attack, which knows a person's whole history. It is
    measured again with fresh seeds, as a mean of three. The other columns are the share of a
    recommender's lift over popularity, in NDCG@10, that it keeps when trained on the release. For
    the first three, a random fifth of the ratings is hidden before masking, each real user tells
    the rest, and all her hidden items count. The last is the sweep's own measure, in which the
    users served were left out of the release and only their hidden likes count.
    """

    def row(name):
        ratings = recleak.load(data_folder() / name)
        scheme, truth = recleak.mask(ratings).scheme, Cells.of(ratings)
        settings = recleak.PrivacySettings(scheme=scheme)
        audits = (recleak.audit_privacy(ratings, settings, seed=1 + seed) for seed in SEEDS)
        auc = np.mean([audit.finding("membership").attacked for audit in audits])
        test = UtilityTest.of(truth, 0)
        kept = *lifts_kept(truth, scheme), test.kept(test.utility(scheme))[0]
        return name, scheme, auc, *(f"{share:.0%}" for share in kept)

    columns = "data", "setting", "membership", "EASE", "item neighbours", "PureSVD", "sweep"
    table(columns, map(row, ("ml-100k", "ml-1m")))


def sweep():
    """Privacy against utility on ML-100k.

    This is the table of `recleak privacy ml-100k --sweep`.
    """
    swept = recleak.sweep(data_folder() / "ml-100k").table
    table(swept.columns, swept.rows)


PARTS = (default_release, sweep)
