import httpx2
import pytest

from carsite.vision import weights

ABSENT = weights.Network("Toy", "nobody/toy", "0" * 40, "MIT", 3)


@pytest.mark.parametrize("fault", [OSError("No space left."), httpx2.ReadTimeout("Timed out.")])
def test_a_failed_download_names_the_network_and_the_cause(monkeypatch, fault):
    def download(*args, **options):
        raise fault

    monkeypatch.setattr(weights, "hf_hub_download", download)
    with pytest.raises(weights.WeightsError, match=f"download Toy .*{fault}"):
        weights.fetch(ABSENT)


def test_a_download_reports_its_megabytes(monkeypatch, tmp_path):
    def download(repo, name, revision, tqdm_class):
        with tqdm_class(total=3 * 10**6, mininterval=0) as bar:
            bar.update(2 * 10**6)
        return tmp_path / name

    monkeypatch.setattr(weights, "hf_hub_download", download)
    reports = []
    with weights.downloads_reported(lambda *report: reports.append(report)):
        assert weights.fetch(ABSENT) == tmp_path
    assert ("downloading Toy (MB)", 2, 3) in reports
