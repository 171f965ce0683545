from django.urls import path

from planner.decisions.requests import views

app_name = "requests"
urlpatterns = [
    path("sites/<int:pk>/requests/", views.site_page, name="site"),
    path("requests/", views.any_site, name="any"),
    path("requests/answers/", views.answers_page, name="answers"),
    path("requests/<int:pk>/", views.answer_page, name="answer"),
    path("requests/<int:pk>/hold/", views.hold_option, name="hold-option"),
    path("requests/<int:pk>/plan/", views.open_option, name="open-option"),
    path("holds/<int:pk>/", views.hold_page, name="hold"),
    path("holds/<int:pk>/release/", views.release_hold, name="release"),
    path("holds/<int:pk>/approve/", views.approve_hold, name="approve"),
]
