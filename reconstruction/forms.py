from collections.abc import Mapping
from typing import Any, cast

from django import forms

from reconstruction import names, services
from reconstruction.models import BODY_STYLES, CarModel, Upload


class SizeForm(forms.ModelForm):  # type: ignore[type-arg]
    class Meta:
        model = Upload
        fields = ["length_m", "wheelbase_m"]


class UploadForm(forms.ModelForm):  # type: ignore[type-arg]
    class Meta:
        model = Upload
        fields = ["name", "length_m", "wheelbase_m", "preview"]
        error_messages = {"name": {"required": "The model needs a name."}}


class DetailsForm(forms.ModelForm):  # type: ignore[type-arg]
    """Beside each value comes the one that its editor saw, as `initial-<field>`.

    A field that they left alone keeps what another curator has saved since. One that both
    changed is refused once, and a second Save replaces it.
    """

    class Meta:
        model = CarModel
        fields = [
            "name",
            "make",
            "body_style",
            "first_year",
            "last_year",
            "length_m",
            "wheelbase_m",
        ]

    def __init__(self, data: Mapping[str, Any] | None, instance: CarModel) -> None:
        super().__init__(data and dict(data.items()), instance=instance, label_suffix="")
        self.fields["body_style"].widget.choices = {"": "Not given", **BODY_STYLES}
        for field in self.fields.values():
            field.show_hidden_initial = True
        self.contested = [name for name in self.fields if self._catch_up(name)]

    def _catch_up(self, name: str) -> bool:
        """Base a field on what is stored now. Says whether both curators changed it."""
        data, field, stored = cast(dict[str, Any], self.data), self.fields[name], self.initial[name]
        seen = data.get(self.add_initial_prefix(name), stored)
        data[self.add_initial_prefix(name)] = stored
        if not field.has_changed(stored, seen):
            return False
        if _as_value(field, seen) == _as_value(field, data.get(name)):
            data[name] = stored
        return field.has_changed(stored, data.get(name))

    def clean(self) -> None:
        super().clean()
        for name in self.contested:
            theirs = f"“{self.initial[name]}”" if self.initial[name] else "blank"
            reason = (
                f"Another curator changed the {str(self[name].label).lower()} to {theirs} "
                "while you were editing."
            )
            self.add_error(name, forms.ValidationError(reason, code=services.CONFLICT))

    def clean_name(self) -> str:
        name = self.cleaned_data["name"]
        names.check_name(name)
        if (namesake := services.find_model(name)) and namesake != self.instance:
            raise forms.ValidationError(f"A model is already named “{namesake}”.")
        return name


def _as_value(field: forms.Field, typed: object) -> object:
    try:
        return field.to_python(typed)
    except forms.ValidationError:
        return typed
