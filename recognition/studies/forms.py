from typing import Any

from django import forms

from carsite.converters import MAX_ID
from recognition.evaluation.keypoints.pairs import PAIRS, available_pairs
from recognition.evaluation.methods import METHODS, RECALL
from recognition.studies import services
from recognition.studies.models import Kind, PhotoSet
from reconstruction.models import Build, CarModel
from reconstruction.web import as_id

BUILT_MODELS = CarModel.objects.filter(pk__in=Build.objects.serving().values("sequence__car_model"))


class ModelsField(forms.ModelMultipleChoiceField):  # type: ignore[type-arg]
    def clean(self, value: Any) -> Any:
        """No model has the id 0, and SQLite would raise on a list with an outsize one."""
        return super().clean([as_id(str(each)) or 0 for each in value or []])


class StudyForm(forms.Form):
    photo_set = forms.ModelChoiceField(
        PhotoSet.objects.all(), required=False, empty_label="All labelled photos", label="Photos"
    )
    models = ModelsField(
        BUILT_MODELS,
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="Tick none for every model. Photos of the rest count as “other”.",
    )

    def model_boxes(self) -> list[tuple[str, str, bool]]:
        """Each model's id and name, and whether it is ticked."""
        ticked, rows = set(self["models"].value() or []), BUILT_MODELS.values_list("pk", "name")
        return [(str(pk), name, str(pk) in ticked) for pk, name in rows]

    def settings(self) -> dict[str, Any]:
        chosen = [model.pk for model in self.cleaned_data["models"]]
        return self.own_settings(self.cleaned_data) | {"models": chosen}

    def own_settings(self, fields: dict[str, Any]) -> dict[str, Any]:
        raise NotImplementedError


class TrainingForm(StudyForm):
    recall = forms.FloatField(
        initial=RECALL,
        min_value=services.RECALL_RANGE[0],
        max_value=services.RECALL_RANGE[1],
        help_text="The share of its own photos that each model's threshold is to keep.",
    )

    def own_settings(self, fields: dict[str, Any]) -> dict[str, Any]:
        return services.training_settings(fields["recall"])


class EvaluationForm(StudyForm):
    methods = forms.MultipleChoiceField(
        choices=[(name, f"{name}: {method.about}") for name, method in METHODS.items()],
        initial=list(METHODS),
        widget=forms.CheckboxSelectMultiple,
    )
    poses = forms.ChoiceField(
        choices=[("automatic", "Automatic"), ("hand", "Set by hand, where a photo has one")],
        required=False,
    )

    def own_settings(self, fields: dict[str, Any]) -> dict[str, Any]:
        return services.evaluation_settings(fields["methods"], fields["poses"] == "hand")


class KeypointsForm(StudyForm):
    pairs = forms.MultipleChoiceField(
        label="Detector/descriptor pairs",
        choices=[(pair, pair) for pair in PAIRS],
        initial=available_pairs,
        widget=forms.CheckboxSelectMultiple,
        help_text="AORB is ORB with affine simulation. SURF needs the optional “surf” extra.",
    )
    rims = forms.ChoiceField(
        choices=[("masked", "Masked, as they differ from car to car"), ("kept", "Kept")]
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["models"].help_text = "Tick none for every model."

    def own_settings(self, fields: dict[str, Any]) -> dict[str, Any]:
        return {"pairs": fields["pairs"], "mask_rims": fields["rims"] == "masked"}


class PairForm(forms.Form):
    frame = forms.IntegerField(min_value=1, max_value=MAX_ID)
    frame_x = forms.FloatField()
    frame_y = forms.FloatField()
    photo_x = forms.FloatField()
    photo_y = forms.FloatField()


FORMS: dict[str, type[StudyForm]] = {
    Kind.EVALUATION: EvaluationForm,
    Kind.TRAINING: TrainingForm,
    Kind.KEYPOINTS: KeypointsForm,
}
