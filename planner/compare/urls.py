from django.urls import path

from planner.compare import views

urlpatterns = [path("compare/", views.compare, name="compare")]
