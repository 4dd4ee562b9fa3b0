import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from recognition.evaluation import loocv, training
from recognition.evaluation.training import TrainedVerifier, cross_validate
from recognition.matching.verifier import Regression, default_verifier

MODELS = ["A", "B", "C"]


def photos(counts=(20, 20, 20, 15), names=("near", "level"), seed=0):
    """Scores on unlike scales, which are a little better for each photo's own model."""
    random, truth = np.random.default_rng(seed), np.repeat(range(len(counts)), counts)
    own = truth[:, None] == np.arange(len(counts) - 1)
    scores = {
        name: 0.5 + (random.normal(size=own.shape) + 2 * own) / 10**place
        for place, name in enumerate(names, 1)
    }
    return scores, truth, np.arange(len(truth))


def reference(features, positive, strength):
    regression = LogisticRegression(C=1 / strength, tol=1e-10, max_iter=1000)
    return make_pipeline(StandardScaler(), regression).fit(features, positive)


def test_a_held_out_score_is_scikit_learns_without_that_photo_at_even_odds():
    scores, truth, groups = photos()
    features, positive = np.column_stack([s[:, 0] for s in scores.values()]), truth == 0
    _, trains = loocv.folds_of(groups)
    folds = loocv.fit_folds(features, positive, trains)
    outcome, _ = cross_validate(scores, truth, groups, 0.95)
    for photo in (0, 30, 70):
        strength = loocv.LAMBDAS[folds.losses[photo].argmin()]
        fitted = reference(features[trains[photo]], positive[trains[photo]], strength)
        shift = logit(1 / (len(MODELS) + 1)) - logit(positive[trains[photo]].mean())
        expected = expit(fitted.decision_function(features[[photo]])[0] + shift)
        assert outcome.probability[photo, 0] == pytest.approx(expected, abs=1e-5)


def test_the_inner_leave_one_out_is_close_to_the_exact_one():
    scores, truth, groups = photos((25, 25, 25))
    features, positive = np.column_stack([s[:, 0] for s in scores.values()]), truth == 0
    _, [lesson, _] = cross_validate(scores, truth, groups, 0.95)
    losses = []
    for photo, rest in enumerate(~np.eye(len(truth), dtype=bool)):
        fitted = reference(features[rest], positive[rest], lesson.strength)
        losses.append(-fitted.predict_log_proba(features[[photo]])[0, int(positive[photo])])
    assert min(lesson.losses) == pytest.approx(np.mean(losses), rel=0.05)


def held_out(how, truth, groups):
    scores = photos(names=default_verifier().regressions["fused"].weights)[0]
    if how == "paper":
        return cross_validate(scores, truth, groups, 0.95)[0]
    if how == "training":
        return training.train("fused", scores, MODELS, truth, groups, 0.95)[0]
    probability = expit(next(iter(scores.values())))
    return training.with_held_out_thresholds(probability, truth, truth, groups, np.full(3, 0.5))


@pytest.mark.parametrize("how", ["paper", "training", "fixed verifier"])
@pytest.mark.parametrize("counts", [(20, 20, 20, 15), (5, 1, 0, 69)])
def test_changing_a_label_leaves_that_photos_score_and_threshold_unchanged(how, counts):
    _, truth, groups = photos(counts)
    before = held_out(how, truth, groups)
    for photo, label in [(0, 1), (5, 3), (70, 2), (71, 0)]:
        after = held_out(how, np.where(groups == photo, label, truth), groups)
        assert_allclose(after.probability[photo], before.probability[photo], rtol=1e-9)
        assert_allclose(after.recall_needed[photo], before.recall_needed[photo])


def test_a_score_that_tells_nothing_ranks_at_chance_and_not_below():
    _, truth, groups = photos()
    outcome, _ = cross_validate({"constant": np.ones((len(truth), 3))}, truth, groups, 0.95)
    assert_allclose(outcome.probability, 1 / 4, atol=1e-3)


def test_a_weak_scores_threshold_still_keeps_about_the_recall_asked_for():
    truth = np.repeat([0, 1], [40, 160])
    weak = np.random.default_rng(1).normal(size=(200, 1)) + 0.3 * (truth == 0)[:, None]
    outcome, _ = cross_validate({"weak": weak}, truth, np.arange(200), 0.5)
    assert np.mean(outcome.own_answers[:40] == 0) == pytest.approx(0.5, abs=0.1)


def test_other_photos_do_learn_from_a_changed_label():
    _, truth, groups = photos()
    before, after = (held_out("paper", t, groups) for t in (truth, np.r_[1, truth[1:]]))
    assert np.abs(after.probability[1:] - before.probability[1:]).max() > 0.01


def test_near_copies_are_held_out_together():
    scores, truth, _ = photos()
    groups = np.r_[0, np.arange(len(truth) - 1)]
    before, _ = cross_validate(scores, truth, groups, 0.95)
    for values in scores.values():
        values[1] += 5
    after, _ = cross_validate(scores, np.r_[0, 2, truth[2:]], groups, 0.95)
    assert_allclose(after.probability[0], before.probability[0], rtol=1e-6)


@pytest.mark.parametrize("recall", [0.6, 0.95])
def test_thresholds_keep_about_the_recall_asked_for(recall):
    scores, truth, groups = photos((100, 100))
    outcome, [lesson] = cross_validate(scores, truth, groups, recall)
    logits = Regression(lesson.weights, lesson.intercept).logit(scores)[:100]
    assert np.mean(outcome.own_answers[:100] == 0) == pytest.approx(recall, abs=0.03)
    assert np.mean(expit(logits) >= lesson.threshold) == pytest.approx(recall, abs=0.03)


def test_a_model_with_few_photos_keeps_the_default_verifier():
    default = default_verifier()
    scores, truth, groups = photos((30, 4, 0, 30), default.regressions["fused"].weights)
    outcome, lessons = training.train("fused", scores, MODELS, truth, groups, 0.95)
    trained = TrainedVerifier(default.regressions, "new", {("fused", "A"): lessons[0]})
    ours, theirs = (training.judge(each, "fused", scores, MODELS) for each in (trained, default))
    assert lessons[1:] == [None, None]
    assert_allclose(outcome.probability[:, 1:], theirs.probability[:, 1:])
    assert_allclose(ours.probability[:, 1:], theirs.probability[:, 1:])
    assert np.mean((ours.probability[:, 0] > 0.5) == (truth == 0)) > 0.8
    assert trained.threshold("fused", "A") == lessons[0].threshold


def test_a_model_that_was_not_tried_scores_nothing_and_teaches_nothing():
    scores, truth, groups = photos()
    without, _ = cross_validate({k: v[1:] for k, v in scores.items()}, truth[1:], groups[1:], 0.95)
    scores["near"][0] = np.nan
    outcome, _ = cross_validate(scores, truth, groups, 0.95)
    assert outcome.probability[0].tolist() == [0, 0, 0]
    assert outcome.answers(1.0)[0] == 3
    assert_allclose(outcome.probability[1:], without.probability, rtol=1e-6)


def test_constant_and_separating_scores_give_finite_fits():
    truth = np.repeat([0, 1], 10)
    scores = {"constant": np.full((20, 1), 7.0), "perfect": 1.0 * (truth == 0)[:, None]}
    outcome, _ = cross_validate(scores, truth, np.arange(20), 0.95)
    assert_allclose(outcome.probability[:, 0], truth == 0, atol=0.02)
