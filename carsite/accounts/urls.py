from django.contrib.auth.views import LoginView, LogoutView
from django.urls import path

app_name = "accounts"
urlpatterns = [
    path("sign-in/", LoginView.as_view(template_name="accounts/login.html"), name="login"),
    path("sign-out/", LogoutView.as_view(), name="logout"),
    path("people/", LogoutView.as_view(), name="people"),
]
