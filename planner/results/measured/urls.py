from django.urls import path

from planner.results.measured import uploading, views

app_name = "meters"
urlpatterns = [
    path("", views.meters, name="site"),
    path("upload/", uploading.upload, name="upload"),
    path("preview/", uploading.preview, name="preview"),
    path("delete/", views.delete, name="delete"),
]
