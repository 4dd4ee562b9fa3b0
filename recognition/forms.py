from django import forms


class NameForm(forms.Form):
    """A model's name for a label or a claim. Blank takes it away."""

    name = forms.CharField(required=False, max_length=200)


class BoxForm(forms.Form):
    left = forms.FloatField()
    top = forms.FloatField()
    right = forms.FloatField()
    bottom = forms.FloatField()


class PhotoForm(forms.Form):
    batch = forms.SlugField(required=False, max_length=64)  # shared by photos dropped together
    claim = forms.CharField(required=False, max_length=200)
