"""What operators need to bring the cluster up, as one zip: Slurm's files, host files, hosts and cables."""

import io
import zipfile
from itertools import chain

from django.utils.text import slugify

from inventory.files.csvtext import csv_bytes
from inventory.sitefile.fields import Document
from optimizer.cluster import slurm
from planner.exports import cluster_tables
from planner.planning.naming import Names
from planner.planning.planned_site import Layout


def cluster_zip(document: Document, plan: Document) -> bytes:
    """For a plan with a cluster. Raises UncheckedPlan if it has faults."""
    layout = Layout(document, plan)
    cluster, hosts, names = cluster_tables.cluster_of(layout), cluster_tables.hosts(layout), Names(length=60)
    files: dict[str, str | bytes] = {
        "topology.conf": slurm.topology_conf(cluster.fleet, cluster.housing.topology if cluster.housing else None),
        "nodes.conf": slurm.nodes_conf(cluster.fleet),
        "hosts.csv": csv_bytes([[column.header for column in hosts.columns], *hosts.rows]),
    }
    for placement in cluster.placements:
        if placement.hosts:
            name = names.claim(slugify(placement.job.name, allow_unicode=True) or "job")
            files[f"hostfiles/{name}.txt"] = slurm.host_file(placement)
    if "fabric" in plan:
        headers = [column.header for column in cluster_tables.CABLE_COLUMNS]
        files["cables.csv"] = csv_bytes(chain([headers], cluster_tables.cable_rows(layout)))
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return stream.getvalue()
