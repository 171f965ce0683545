from django.urls import path

from planner.cluster import incident_page, pages, study_pages

app_name = "cluster"

urlpatterns = [
    path("runs/<int:pk>/cluster/", pages.first_page, name="start"),
    path("runs/<int:pk>/cluster/fabric/", pages.fabric, name="fabric"),
    path("runs/<int:pk>/cluster/comparison/", study_pages.comparison, name="comparison"),
    path("runs/<int:pk>/cluster/comparison/plan/", study_pages.plan_other_fabric, name="plan-other-fabric"),
    path("runs/<int:pk>/cluster/storage/", pages.storage, name="storage"),
    path("runs/<int:pk>/cluster/failures/", pages.failures, name="failures"),
    path("runs/<int:pk>/cluster/blast-radius/", pages.blast_radius, name="blast-radius"),
    path("runs/<int:pk>/cluster/jobs/", pages.jobs, name="jobs"),
    path("runs/<int:pk>/cluster/replay/", study_pages.replay, name="replay"),
    path("scenarios/<int:pk>/incidents/", incident_page.incidents, name="incidents"),
]
