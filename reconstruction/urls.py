from django.urls import URLPattern

app_name = "reconstruction"
urlpatterns: list[URLPattern] = []
