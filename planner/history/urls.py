from django.urls import path

from planner.history import views

urlpatterns = [
    path("history/", views.all_history, name="history"),
    path("history/<int:pk>/", views.event, name="event"),
    path("sites/<int:pk>/history/", views.site_history, name="site-history"),
]
