import numpy as np
import pytest

from recognition import clustering, clusters, services
from recognition.models import Look
from tests.recognition.toys import looks_of


@pytest.fixture
def strangers(built, matcher, recognised):
    """Call it to add photos of a model that the catalogue lacks."""
    built("Kia K9"), built("Omoda C5")

    def add(model, count, nearest="Kia K9"):
        for seed in range(count):
            matcher.appearance = looks_of(model, seed)
            yield recognised(100 * model + seed, probabilities={nearest: 0.2})

    return lambda *given: list(add(*given))


def shown(client):
    return [cluster for cluster, _ in client.get("/photos/clusters/").context["clusters"]]


@pytest.mark.parametrize("most_at_once", [25, 6000])
def test_cars_of_one_model_share_a_cluster(monkeypatch, most_at_once):
    monkeypatch.setattr(clustering, "MOST_AT_ONCE", most_at_once)
    models = np.random.default_rng(0).permutation([*[1] * 20, *[2] * 12, *[3] * 7, 4, 5])
    found = clustering.cluster_cars(np.array([looks_of(m, n) for n, m in enumerate(models)]))
    assert sorted(len(rows) for rows in found) == [1, 1, 7, 12, 20]
    assert all(len(set(models[rows])) == 1 for rows in found)


def test_a_crowd_of_identical_cars_is_still_cut_to_size(monkeypatch):
    monkeypatch.setattr(clustering, "MOST_AT_ONCE", 4)
    found = clustering.cluster_cars(np.array([looks_of(1)] * 9))
    assert sorted(np.concatenate(found)) == list(range(9))


def test_clusters_come_largest_first_and_open_in_the_grid(curator, strangers, run_jobs):
    few, many, _ = strangers(1, 3), strangers(2, 4, "Omoda C5"), strangers(3, 2)
    assert "9 “other” photos have not been clustered" in curator.get("/photos/clusters/").text
    curator.post("/photos/clusters/sort/")
    assert [job.state for job in run_jobs()] == ["done"]

    found = shown(curator)
    assert [(each.size, each.nearest.name) for each in found] == [(4, "Omoda C5"), (3, "Kia K9")]
    for cluster, photos in zip(found, [many, few], strict=True):
        cards = curator.get("/photos/", {"cluster": cluster.id}).context["cards"]
        assert [card.photo for card in cards] == photos[::-1]
    strangers(4, 1)
    assert "1 “other” photo has not been clustered" in curator.get("/photos/clusters/").text


def test_a_person_s_label_decides_whether_a_car_is_unknown(viewer, strangers, recognised, run_jobs):
    photos = strangers(1, 4)
    services.set_label(misnamed := recognised(7, probabilities={"Kia K9": 0.9}), "other")
    clusters.request_sorting()
    run_jobs()
    services.set_label(photos[0], "Kia K9")
    [cluster] = shown(viewer)
    assert set(cluster.photos) == {misnamed, *photos[1:]}


def test_older_answers_are_offered_a_rerun(curator, strangers, run_jobs):
    strangers(1, 3)
    Look.objects.all().delete()
    assert "3 “other” photos have older answers" in curator.get("/photos/clusters/").text
    clusters.request_sorting()
    assert [job.state for job in run_jobs()] == ["done"]

    curator.post("/photos/clusters/rerun/")
    run_jobs()
    curator.post("/photos/clusters/sort/")
    run_jobs()
    assert [cluster.size for cluster in shown(curator)] == [3]
