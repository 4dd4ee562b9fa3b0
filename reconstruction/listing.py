"""What pages read about models, in a fixed number of queries."""

from dataclasses import dataclass

from django.db.models import Prefetch, Q, QuerySet

from carsite.jobs.models import Job, State
from reconstruction import names
from reconstruction.models import Build, CarModel, Frame, Sequence, View


@dataclass(frozen=True)
class ModelCard:
    model: CarModel
    sequences: list[Sequence]

    @property
    def build(self) -> Build | None:
        return next((sequence.build for sequence in self.sequences if sequence.build), None)

    @property
    def weakest_build(self) -> Build | None:
        """Of those that serve: one with warnings, or else the one with the largest residual."""
        builds = [sequence.build for sequence in self.sequences if sequence.build]
        return max(builds, key=lambda each: (bool(each.warnings), each.tangency_px), default=None)

    @property
    def job(self) -> Job | None:
        """The build that most needs showing: one under way, or else one that did not finish."""
        jobs = [each.job for each in self.sequences if each.job and each.job.state != State.DONE]
        return max(jobs, key=lambda job: job.is_active, default=None)


@dataclass(frozen=True)
class FrameCard:
    frame: Frame
    view: View | None  # none if the build left the frame out


def models_with_sequences() -> QuerySet[CarModel]:
    sequences = Sequence.objects.select_related("build", "job")
    return CarModel.objects.prefetch_related(Prefetch("sequences", sequences))


def mentioning(word: str) -> Q:
    in_name = Q(key__contains=names.name_key(word))
    return in_name | Q(make__icontains=word) | Q(body_style__icontains=word)


def frame_cards(sequence: Sequence, build: Build | None) -> list[FrameCard]:
    views = {view.frame_id: view for view in build.views.all()} if build else {}
    frames = sequence.frames.prefetch_related("masks")
    return [FrameCard(frame, views.get(frame.pk)) for frame in frames]
