import numpy as np
import pytest
from sklearn.metrics import average_precision_score

from carsite.vision.box import Box
from carsite.vision.images import Picture, resize
from recognition.evaluation import metrics
from recognition.evaluation.copies import copy_groups, fingerprint


def test_average_precision_is_scikit_learns_with_ties_and_weights():
    random = np.random.default_rng(1)
    positive, weights = random.random(80) < 0.3, random.integers(0, 3, (4, 80))
    scores = (random.random(80) + 0.4 * positive).round(1)
    expected = [average_precision_score(positive, scores, sample_weight=row) for row in weights]
    assert metrics.average_precision(scores, positive, weights) == pytest.approx(expected)


def test_average_precision_is_undefined_with_no_positive():
    assert np.isnan(metrics.average_precision(np.arange(5.0), np.zeros(5, bool)))


def test_a_car_is_other_only_if_every_model_rejects_it():
    probability = np.array([[0.9, 0.2], [0.9, 0.2], [0.9, 0.2]])
    accepted = np.array([[True, True], [False, True], [False, False]])
    assert metrics.likeliest(probability, accepted).tolist() == [0, 1, 2]


def test_figures_count_known_and_other_cars_apart():
    probability = np.array([[0.9, 0.1], [0.6, 0.4], [0.0, 0.0], [0.1, 0.0], [0.8, 0.1]])
    outcome = metrics.Outcome(probability, probability, np.array([0, 0, 2, 2, 0]))
    found = metrics.figures(outcome, np.array([0, 1, 0, 2, 2]), np.ones((1, 5)))
    assert {name: values[0] for name, values in found.items()} == pytest.approx(
        {
            "mean_ap": (0.7 + 1) / 2,
            "top1": 1 / 3,
            "other_rejected_at_95": 0,
            "known_named": 1 / 3,
            "other_refused": 1 / 2,
            "accuracy": 2 / 5,
        }
    )


def test_an_interval_is_as_wide_as_the_binomials_and_counts_copies_once():
    def width(groups):
        weights = metrics.resampled(groups)
        value, (low, high) = metrics.estimate(weights @ (groups % 2) / weights.sum(axis=1))
        assert value == 0.5
        return high - low

    assert width(np.arange(400)) == pytest.approx(2 * 1.96 * 0.025, rel=0.15)
    assert width(np.arange(400) // 4) == pytest.approx(2 * 1.96 * 0.05, rel=0.15)


def test_resized_dimmed_cropped_and_mirrored_copies_share_a_group():
    random = np.random.default_rng(0)
    one, another = (resize(random.integers(0, 256, (6, 9, 3), np.uint8), (300, 200)) for _ in "ab")
    car = Box(30, 20, 270, 180)
    seen = [
        (one, car),
        (another, car),
        (resize(one, (150, 100)) // 2, car.scaled(0.5)),
        (one[10:, 20:].copy(), Box(12, 9, 251, 172)),
        (one[:, ::-1].copy(), car),
    ]
    groups = copy_groups([fingerprint(Picture.of(pixels), box) for pixels, box in seen])
    assert groups.tolist() == [0, 1, 0, 0, 0]


def test_a_resampled_rejection_is_that_of_the_photos_drawn():
    random, truth = np.random.default_rng(0), np.repeat([0, 1, 2], [3, 2, 4])
    probability = random.random((len(truth), 2)).round(1)
    outcome = metrics.Outcome(probability, probability, truth)
    weights = metrics.resampled(np.arange(len(truth)))
    shares = metrics.figures(outcome, truth, weights)["other_rejected_at_95"]
    for share, row in zip(shares, weights, strict=True):
        drawn = np.repeat(np.arange(len(truth)), row.astype(int))
        known, others = drawn[truth[drawn] < 2], drawn[truth[drawn] == 2]
        if len(known) and len(others):
            threshold = np.quantile(probability[known, truth[known]], 1 - 0.95)
            assert share == pytest.approx(np.mean(probability[others].max(axis=1) < threshold))
        else:
            assert np.isnan(share)
