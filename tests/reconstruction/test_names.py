import pytest
from django.core.exceptions import ValidationError

from reconstruction.names import check_name, guess_details, name_key


@pytest.mark.parametrize(
    ("name", "details"),
    [
        ("Jeep Patriot 2015", ("Jeep", 2015, 2015, "")),
        ("Land Rover Range Rover 2011", ("Land Rover", 2011, 2011, "")),
        ("honda_civic_sedan_2016-2019", ("honda", 2016, 2019, "sedan")),
        ("2014 Ram 1500 Crew Cab", ("Ram", 2014, 2014, "pickup")),
        ("Peugeot 2008 2020", ("Peugeot", 2020, 2020, "")),
        ("frames", ("", None, None, "")),
    ],
)
def test_a_name_gives_make_years_and_body_style(name, details):
    assert tuple(guess_details(name).values()) == details


def test_names_match_whatever_their_case_spaces_and_unicode_form():
    assert name_key("  CITROE\u0308N   c4 ") == name_key("Citroën C4")


@pytest.mark.parametrize("name", [" Other ", " ", "x" * 121, "a\0b", "caf\udce9"])
def test_reserved_blank_long_and_unprintable_names_are_refused(name):
    with pytest.raises(ValidationError):
        check_name(name)
