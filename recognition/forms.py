from django import forms

from carsite.converters import MAX_ID
from recognition.models import METHODS


class NameForm(forms.Form):
    """A model's name for a label or a claim. Blank takes it away."""

    name = forms.CharField(required=False, max_length=200)


class LabelForm(NameForm):
    seen = forms.DateTimeField(required=False)  # when the page was made; newer labels stay


class BulkForm(LabelForm):
    set = forms.CharField(required=False, max_length=200)  # a name, which may be new


class UndoForm(forms.Form):
    deleted = forms.DateTimeField()


class MethodForm(forms.Form):
    method = forms.ChoiceField(required=False, choices={method: method for method in METHODS})


class BoxForm(forms.Form):
    left = forms.FloatField()
    top = forms.FloatField()
    right = forms.FloatField()
    bottom = forms.FloatField()


class PhotoForm(forms.Form):
    batch = forms.SlugField(required=False, max_length=64)  # shared by photos dropped together
    claim = forms.CharField(required=False, max_length=200)
    path = forms.CharField(required=False, max_length=4096)  # within the folder that was dropped
    by_folder = forms.BooleanField(required=False)  # each folder is a listing
    set = forms.IntegerField(required=False, min_value=1, max_value=MAX_ID)  # the one that is open
