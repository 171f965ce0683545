from django.contrib.auth.views import LoginView, LogoutView
from django.urls import path

from planner.accounts import first_admin, views
from planner.units.preference import choose_units

sign_in = LoginView.as_view(
    template_name="accounts/sign_in.html", extra_context={"needs_first_admin": first_admin.is_needed}
)

urlpatterns = [
    path("sign-in/", sign_in, name="sign-in"),
    path("sign-out/", LogoutView.as_view(), name="sign-out"),
    path("welcome/<str:key>/", views.create_first_admin, name="first-admin"),
    path("account/", views.account, name="account"),
    path("account/units/", choose_units, name="choose-units"),
    path("account/tokens/<int:pk>/revoke/", views.revoke_token, name="revoke-token"),
]
