"""Whether a picture shows a whole car, a part of one, or none."""

from carsite.vision.arrays import Array
from carsite.vision.prompts import PHRASES, likeness

PARTS = ("interior", "engine", "wheel", "lamp", "detail")
MIN_CAR_LIKENESS = 0.02  # whole cars lie near 0.09, and other subjects near 0
CLEAR_LIKENESS = 0.085  # a blank picture is a little like everything
PART_LEAD = 0.01


def could_be_a_car(vector: Array) -> bool:
    return max(float(likeness(vector, topic)) for topic in PHRASES) > MIN_CAR_LIKENESS


def shows_a_part(vector: Array) -> bool:
    """An interior or a close-up."""
    part = max(float(likeness(vector, topic)) for topic in PARTS)
    return part > max(float(likeness(vector, "whole car")) + PART_LEAD, CLEAR_LIKENESS)
