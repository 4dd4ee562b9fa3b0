from django import forms

from reconstruction.corrections.regions import Region, checked_region

MAX_LASSOS = 50  # in one save


class EditsForm(forms.Form):
    """What an editor saves, beside the mask's file."""

    seen = forms.IntegerField(required=False)
    regions = forms.JSONField(required=False)

    def clean_regions(self) -> list[Region]:
        regions = self.cleaned_data["regions"] or []
        if not isinstance(regions, list) or len(regions) > MAX_LASSOS:
            raise forms.ValidationError(f"Save up to {MAX_LASSOS} lassos at a time.")
        return [checked_region(region) for region in regions]


class ClickForm(forms.Form):
    x = forms.IntegerField(min_value=0)
    y = forms.IntegerField(min_value=0)
