from django.urls import path

from planner.editors.cluster import incidents, studies
from planner.results.cluster import pages

app_name = "cluster"

urlpatterns = [
    path("runs/<int:pk>/cluster/", pages.first_page, name="start"),
    path("runs/<int:pk>/cluster/fabric/", pages.fabric, name="fabric"),
    path("runs/<int:pk>/cluster/comparison/", studies.comparison, name="comparison"),
    path("runs/<int:pk>/cluster/comparison/plan/", studies.plan_other_fabric, name="plan-other-fabric"),
    path("runs/<int:pk>/cluster/storage/", pages.storage, name="storage"),
    path("runs/<int:pk>/cluster/failures/", pages.failures, name="failures"),
    path("runs/<int:pk>/cluster/blast-radius/", pages.blast_radius, name="blast-radius"),
    path("runs/<int:pk>/cluster/jobs/", pages.jobs, name="jobs"),
    path("runs/<int:pk>/cluster/replay/", studies.replay, name="replay"),
    path("scenarios/<int:pk>/incidents/", incidents.incidents, name="incidents"),
]
