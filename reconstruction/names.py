"""Car models' names: how they compare, and what they say about the car."""

import re
import unicodedata

from django.core.exceptions import ValidationError

MAX_NAME_LENGTH = 120
RESERVED = "other"  # the label of a car that has no model

TWO_WORD_MAKES = (
    "alfa romeo",
    "am general",
    "aston martin",
    "great wall",
    "land rover",
    "mercedes benz",
    "rolls royce",
)
BODY_STYLES = {
    "convertible": "convertible cabriolet cabrio roadster spyder",
    "coupe": "coupe coupé",
    "hatchback": "hatchback hatch",
    "pickup": "pickup cab",
    "sedan": "sedan saloon",
    "suv": "suv crossover",
    "van": "van minivan mpv",
    "wagon": "wagon estate",
}
# From 1930 to 2049, and so neither a Ram 1500 nor a Peugeot 3008.
YEAR = r"(?:19[3-9]|20[0-4])\d"
YEARS = re.compile(rf"\b({YEAR})(?:\s*[-–]\s*({YEAR}))?\b")


def tidy(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).split())


def name_key(name: str) -> str:
    """What two spellings of one name share."""
    return tidy(name).casefold()


def check_name(name: str) -> None:
    key = name_key(name)
    if not key:
        raise ValidationError("The model needs a name.")
    if key == RESERVED:
        raise ValidationError(f"“{RESERVED}” labels cars that have no model. Choose another name.")
    if len(key) > MAX_NAME_LENGTH:
        raise ValidationError(f"A model's name can have {MAX_NAME_LENGTH} characters. Shorten it.")
    if any(unicodedata.category(letter) in ("Cc", "Cs") for letter in key):
        raise ValidationError("The name holds characters that cannot be shown. Rename it.")


def guess_details(name: str) -> dict[str, str | int | None]:
    """The make, years and body style in a name such as "Honda Civic Sedan 2016-2019"."""
    spaced = tidy(name.replace("_", " "))
    years = list(YEARS.finditer(spaced))  # the last counts, as in "Peugeot 2008 2020"
    first, last = sorted(map(int, years[-1].groups(years[-1][1]))) if years else (None, None)
    words = YEARS.sub("", spaced).split()
    make_words = 2 if " ".join(words[:2]).casefold() in TWO_WORD_MAKES else 1
    lowered = {word.casefold() for word in words}
    styles = (style for style, terms in BODY_STYLES.items() if lowered & set(terms.split()))
    return {
        "make": " ".join(words[:make_words]) if len(words) > make_words or years else "",
        "first_year": first,
        "last_year": last,
        "body_style": next(styles, ""),
    }
