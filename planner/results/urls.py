from django.urls import path

from planner.results import assumed, drills, rack_panel, report, runs, sites, studies, trees

urlpatterns = [
    path("demos/<slug:slug>/", sites.load_demo, name="load-demo"),
    path("sites/<int:pk>/", sites.site_page, name="site"),
    path("sites/<int:pk>/limits/", sites.site_limits, name="site-limits"),
    path("sites/<int:pk>/assumed/", assumed.site_assumed, name="site-assumed"),
    path("sites/<int:pk>/delete/", sites.delete_site, name="delete-site"),
    path("runs/", runs.run_list, name="runs"),
    path("runs/<int:pk>/", runs.run_page, name="run"),
    path("runs/<int:pk>/progress/", runs.progress, name="run-progress"),
    path("runs/<int:pk>/limits/", runs.run_limits, name="run-limits"),
    path("runs/<int:pk>/assumptions/", runs.assumptions, name="run-assumptions"),
    path("runs/<int:pk>/report/", report.report, name="run-report"),
    path("runs/<int:pk>/stop/", runs.stop, name="stop-run"),
    path("runs/<int:pk>/cancel/", runs.cancel, name="cancel-run"),
    path("runs/<int:pk>/delete/", runs.delete, name="delete-run"),
    path("runs/<int:pk>/studies/<slug:kind>/", studies.study, name="study"),
]

# The same views look at a site as it is today and at a plan.
for owner in ("site", "run"):
    at, of = f"{owner}s/<int:pk>", {"owner": owner}
    urlpatterns += [
        path(f"{at}/position/", rack_panel.position, of, name=f"{owner}-position"),
        path(f"{at}/power/", trees.tree_page, of | {"kind": "power"}, name=f"{owner}-power"),
        path(f"{at}/cooling/", trees.tree_page, of | {"kind": "cooling"}, name=f"{owner}-cooling"),
        path(f"{at}/drill/", drills.drill_page, of, name=f"{owner}-drill"),
    ]
