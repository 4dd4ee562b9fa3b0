"""Every address of the site, found from the URLconf, so that no new one can be forgotten."""

import re

from django.urls import URLResolver, get_resolver

PART = re.compile(r"<(?:\w+:)?(\w+)>")
# What to put for the parts of a URL that are no id, by the URL's name and then by the part's.
WORDS = {
    "studies:new": {"kind": "evaluation"},
    "": {
        "format": "ply",
        "kind": "photo",
        "name": "scores.csv",
        "method": "fused",
        "size": "small",
        "suffix": "ply",
    },
}


def routes(patterns=None, prefix="/", namespace=""):
    """Each route by its name."""
    found = {}
    for entry in get_resolver().url_patterns if patterns is None else patterns:
        route = prefix + str(entry.pattern)
        if isinstance(entry, URLResolver):
            inner = f"{entry.namespace}:" if entry.namespace else namespace
            found |= routes(entry.url_patterns, route, inner)
        elif route not in found.values():  # the API lists a route once for each method
            assert entry.name, f"{route} needs a name"
            found[namespace + entry.name] = route
    return found


def address(name, route, /, **given):
    words = WORDS[""] | WORDS.get(name, {}) | given
    return PART.sub(lambda part: str(words.get(part[1], 1)), route)
