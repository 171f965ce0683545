from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import LogoutView
from django.urls import path

from planner.operations.accounts import account, administration, sign_in
from planner.ui.unit_preference import choose_units
from planner.ui.unsent import unsent

urlpatterns = [
    path("sign-in/", sign_in.SignIn.as_view(), name="sign-in"),
    path("sign-in/sso/", sign_in.start_sso, name="sso"),
    path("sign-in/sso/callback/", sign_in.finish_sso, name="sso-callback"),
    path("sign-in/unsent/", unsent, name="unsent"),
    path("sign-out/", login_not_required(LogoutView.as_view()), name="sign-out"),
    path("welcome/<str:key>/", sign_in.create_first_admin, name="first-admin"),
    path("account/", account.account, name="account"),
    path("account/units/", choose_units, name="choose-units"),
    path("account/tokens/<int:pk>/revoke/", account.revoke_token, name="revoke-token"),
    path("users/", administration.user_list, name="users"),
    path("users/new/", administration.new_user, name="new-user"),
    path("users/<int:pk>/", administration.edit_user, name="user"),
    path("sites/<int:pk>/members/", administration.members, name="members"),
]
