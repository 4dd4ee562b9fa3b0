"""Verdicts on claims, and on several photos that should show one car. This needs no Django."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal

from recognition.matching.answers import OTHER

LIKELY = 0.5  # a claim this probable is not refuted by a twin that scores higher
POSSIBLE = 0.05  # below this a photo rules a label out; a twin or a poor view stays above it

ClaimVerdict = Literal["match", "unsure", "mismatch"]
GroupVerdict = Literal["match", "unsure", "mismatch", "mixed", "consistent", "unusable"]


@dataclass(frozen=True)
class Vote:
    """What one photo says of its main car. With no car or an unusable view, it has no label."""

    label: str | None
    probabilities: Mapping[str, float]  # by model

    @classmethod
    def certain(cls, label: str) -> "Vote":
        return cls(label, {} if label == OTHER else {label: 1.0})

    def chance(self, label: str) -> float:
        if label == OTHER:
            return 1 - max(self.probabilities.values(), default=0.0)
        return self.probabilities.get(label, 0.0)

    @property
    def margin(self) -> float:
        """How far the likeliest label, "other" included, is ahead of the next."""
        chances = sorted([*self.probabilities.values(), self.chance(OTHER), 0.0])
        return chances[-1] - chances[-2]

    def rules_out(self, label: str) -> bool:
        return self.label not in (None, label) and self.chance(label) < POSSIBLE


@dataclass(frozen=True)
class Consensus:
    verdict: GroupVerdict
    label: str | None = None
    probability: float | None = None  # the label's mean over the usable photos
    strays: tuple[int, ...] = ()  # in a mixed group, the votes that rule the label out


def judge_claim(vote: Vote, claim: str) -> ClaimVerdict:
    if vote.label == claim:
        return "match"
    return "unsure" if vote.label is None or vote.chance(claim) >= LIKELY else "mismatch"


def judge_group(votes: Sequence[Vote], claim: str | None = None) -> Consensus:
    """A group is mixed when each of its photos' answers is ruled out by another photo."""
    usable = [vote for vote in votes if vote.label]
    if not usable:
        return Consensus("unusable")

    def mean_chance(label: str) -> float:
        return fmean(vote.chance(label) for vote in usable)

    labels = sorted({vote.label for vote in votes if vote.label})
    best = max(labels, key=mean_chance)
    if all(any(vote.rules_out(label) for vote in usable) for label in labels):
        strays = tuple(place for place, vote in enumerate(votes) if vote.rules_out(best))
        return Consensus("mixed", best, mean_chance(best), strays)
    if claim is None:
        return Consensus("consistent", best, mean_chance(best))
    return Consensus(
        judge_claim(Vote(best, {claim: mean_chance(claim)}), claim), best, mean_chance(best)
    )
