from django.urls import path

from planner.decisions.drafts import views

app_name = "drafts"
urlpatterns = [
    path("runs/<int:pk>/draft/", views.editor, name="editor"),
    path("runs/<int:pk>/draft/position/", views.position, name="position"),
    path("runs/<int:pk>/draft/edit/", views.edit, name="edit"),
    path("runs/<int:pk>/draft/save/", views.save, name="save"),
    path("runs/<int:pk>/draft/optimize/", views.optimize, name="optimize"),
    path("runs/<int:pk>/draft/discard/", views.discard, name="discard"),
]
