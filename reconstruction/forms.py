from collections.abc import Mapping
from typing import Any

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
        fields = ["name", "length_m", "wheelbase_m"]
        error_messages = {"name": {"required": "The model needs a name."}}


class DetailsForm(forms.ModelForm):  # type: ignore[type-arg]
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
        super().__init__(data, instance=instance, label_suffix="")
        self.fields["body_style"].widget.choices = {"": "Not given", **BODY_STYLES}
        for field in self.fields.values():
            field.show_hidden_initial = True  # "changed" means by this person, not since by another

    def clean_name(self) -> str:
        name = self.cleaned_data["name"]
        names.check_name(name)
        if (namesake := services.find_model(name)) and namesake != self.instance:
            raise forms.ValidationError(f"A model is already named “{namesake}”.")
        return name
