import numpy as np
import pytest

from recognition.studies.charts import Axis


@pytest.mark.parametrize(
    ("high", "marks"),
    [(0.02, ["0", "0.005", "0.01", "0.015", "0.02"]), (0.0011, ["0", "5e-4", "0.001"])],
)
def test_only_marks_too_long_for_the_margin_take_an_exponent(high, marks):
    assert list(Axis.around("Loss", np.array([0, high])).marks.values()) == marks
