from django.urls import path

from planner.decisions.whatif import measured, views

app_name = "whatif"
urlpatterns = [
    path("scenarios/<int:pk>/clone/", views.clone, name="clone"),
    path("scenarios/<int:pk>/what-if/", views.overrides, name="overrides"),
    path("scenarios/<int:pk>/what-if/remove/", views.remove_override, name="remove"),
    path("runs/<int:pk>/try/<slug:kind>/<int:index>/", views.try_upgrade, name="try"),
    path("runs/<int:pk>/try-throttling/", views.try_throttling, name="throttle"),
    path("sites/<int:pk>/plan-on-measured/", measured.plan_on_measured, name="measured"),
]
