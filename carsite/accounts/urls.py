from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import LoginView, LogoutView
from django.urls import path

from carsite.accounts import views
from carsite.accounts.forms import SignInForm
from carsite.accounts.history.views import history_page

sign_in = LoginView.as_view(template_name="accounts/login.html", form_class=SignInForm)

app_name = "accounts"
urlpatterns = [
    path("sign-in/", sign_in, name="login"),
    path("sign-out/", login_not_required(LogoutView.as_view()), name="logout"),
    path("join/<str:token>/", views.join, name="join"),
    path("password/", views.ChangePassword.as_view(), name="password"),
    path("tokens/", views.token_page, name="tokens"),
    path("tokens/<id:pk>/revoke/", views.revoke_token, name="revoke_token"),
    path("people/", views.people, name="people"),
    path("people/<id:pk>/", views.change_access, name="change_access"),
    path("history/", history_page, name="history"),
    path("invitations/<id:pk>/revoke/", views.revoke, name="revoke"),
]
