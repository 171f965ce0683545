from django.urls import path

from planner.decisions.approvals import views

app_name = "approvals"
urlpatterns = [
    path("sites/<int:pk>/approvals/", views.site_approvals, name="site"),
    path("runs/<int:pk>/approval/", views.approval_page, name="run"),
    path("runs/<int:pk>/approval/check/", views.check, name="check"),
    path("runs/<int:pk>/approval/installed/", views.mark_installed, name="installed"),
    path("runs/<int:pk>/approval/withdraw/", views.withdraw, name="withdraw"),
]
