from django.urls import path

from planner.results.compare import views

urlpatterns = [path("compare/", views.compare, name="compare")]
