from django.urls import path

from planner.operations import history, views

urlpatterns = [
    path("healthz", views.healthz, name="healthz"),
    path("status/", views.status_page, name="status"),
    path("history/", history.all_history, name="history"),
    path("history/<int:pk>/", history.event, name="event"),
    path("sites/<int:pk>/history/", history.site_history, name="site-history"),
]
