import os
import re
import subprocess
import sys
from dataclasses import replace

import pytest

from carsite import library
from carsite.vision.weights import EMBEDDER
from tests.live import ROOT
from tests.project.sample_files import write_sample
from tests.reconstruction.toys import toy_model

WITHOUT_DJANGO = "import sys; sys.modules['django'] = None\n"  # importing it now fails


@pytest.mark.slow
def test_the_documented_example_names_its_car_without_django(tmp_path):
    write_sample(tmp_path, "Kia K9")
    example = re.search(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.S)[1]
    result = subprocess.run(
        [sys.executable, "-c", WITHOUT_DJANGO + example],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(ROOT)},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    built, label, *_ = result.stdout.splitlines()
    assert (built.partition(";")[0], label) == ("12 views", "Kia K9")


def test_a_saved_model_of_another_embedder_loads_but_joins_no_catalogue(tmp_path):
    old = replace(toy_model(["1.png", "2.png"]), networks={EMBEDDER.repo: "0123"})
    library.save_model(old, tmp_path / "old.npz")
    loaded = library.load_model(tmp_path / "old.npz")
    with pytest.raises(library.ArchiveError, match=r"Kia K9\. Rebuild"):
        library.catalogue_of({"Kia K9": loaded})
