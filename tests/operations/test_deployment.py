"""Settings from the environment, `hallplan doctor`, and the example proxy with a real nginx."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import requests
from django.core.exceptions import ImproperlyConfigured

from planner.settings import environment
from tests.runs.samples import site
from tests.server import ROOT, Server
from tests.services import free_port, wait_for_port

NGINX = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")


@pytest.mark.parametrize(
    ("read", "url"),
    [
        (environment.database, "mysql://me:hunter2@db/hallplan"),
        (environment.database, "postgresql://me:hunter2@db"),
        (environment.database, "postgresql://me:hunter2/x@db/hallplan"),
        (environment.broker, "amqp://me:hunter2@queue"),
        (environment.broker, "redis://:hunter2@queue/first"),
    ],
)
def test_a_bad_address_is_refused_without_its_password(read, url):
    with pytest.raises(ImproperlyConfigured, match="must look like") as refusal:
        read(url, Path())
    assert "hunter2" not in str(refusal.value)


def test_a_database_address_keeps_its_options():
    found = environment.database("postgres://me:a%2Fb@db:6432/plans?sslmode=require&connect_timeout=9", Path())
    assert (found["PASSWORD"], found["PORT"], found["NAME"]) == ("a/b", 6432, "plans")
    assert (found["OPTIONS"]["sslmode"], found["OPTIONS"]["connect_timeout"]) == ("require", 9)


def test_doctor_passes_a_sound_install(server):
    result = server.run("doctor")
    assert result.returncode == 0, result.stdout + result.stderr
    levels = {line[9:21].strip(): line.split()[0] for line in result.stdout.splitlines()}
    assert [levels[subject] for subject in ("Database", "Broker", "Workers", "Solver")] == ["ok"] * 4


def test_doctor_names_the_fix_for_each_fault(tmp_path):
    closed = f"hunter2@127.0.0.1:{free_port()}"
    down = {"DATABASE_URL": f"postgresql://me:{closed}/plans", "CELERY_BROKER_URL": f"redis://:{closed}/0"}
    install = Server(tmp_path, **down, HALLPLAN_SOLVER_MEMORY_MB="5")
    result = install.run("doctor")
    assert (result.returncode, result.stdout.count("FAILED")) == (1, 3), result.stdout + result.stderr
    assert all(fix in result.stdout for fix in ("Start PostgreSQL", "Start Redis", "Raise HALLPLAN_SOLVER_MEMORY_MB"))
    worker = install.run("worker")
    assert (worker.returncode, "hallplan doctor" in worker.stderr) == (2, True)
    assert "hunter2" not in result.stdout + result.stderr + worker.stderr


def test_the_deployment_check_is_clean_behind_a_proxy(tmp_path):
    install = Server(tmp_path, HALLPLAN_URL="https://hallplan.example.com")
    command = [sys.executable, "manage.py", "check", "--deploy", "--fail-level", "WARNING"]
    result = subprocess.run(command, env=install.environment, cwd=ROOT, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def start_nginx(folder, port, upstream):
    """The example as it is, but for its addresses and its certificate."""
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes", "-keyout", "hallplan.key"]
    name = ["-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost"]
    command = ["openssl", "req", "-x509", *key, *name, "-out", "hallplan.crt"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    example = (ROOT / "deploy" / "nginx.conf").read_text()
    changes = {"listen 443": f"listen 127.0.0.1:{port}", "listen 80": f"listen 127.0.0.1:{free_port()}"}
    for old, new in (changes | {"http://127.0.0.1:8000": upstream, "/etc/ssl/hallplan": str(folder)}).items():
        assert old in example
        example = example.replace(old, new)
    scratch = "".join(f"{kind}_temp_path {folder};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    main = f"daemon off; master_process off; pid {folder}/pid; error_log stderr; events {{}}"
    (folder / "nginx.conf").write_text(f"{main} http {{ access_log off; {scratch} {example} }}")
    return subprocess.Popen([NGINX, "-c", folder / "nginx.conf"])


@pytest.mark.embedded
@pytest.mark.skipif(not NGINX, reason="needs nginx")
def test_signing_in_and_importing_through_the_example_proxy(new_install):
    port = free_port()
    url = f"https://localhost:{port}"
    server = new_install(HALLPLAN_URL=url)
    server.start(workers=0)
    nginx = start_nginx(server.folder, port, server.url)
    try:
        wait_for_port(port, nginx)
        browser = requests.Session()
        browser.trust_env, browser.verify = False, str(server.folder / "hallplan.crt")
        link = server.first_admin_link
        assert link.startswith(url)
        assert "max-age" in browser.get(link).headers["Strict-Transport-Security"]
        form = {"username": "ada", "password1": server.password, "password2": server.password}
        form["csrfmiddlewaretoken"] = browser.cookies["hallplan_csrf"]
        assert browser.post(link, form, headers={"Origin": "https://other.example"}).status_code == 403
        assert browser.post(link, form, headers={"Origin": url}).url == f"{url}/"
        assert {cookie.name: cookie.secure for cookie in browser.cookies}["hallplan_session"]
        # Larger than nginx takes by default.
        padded = {"data": json.dumps(site()) + " " * 2**21}
        headers = {"Origin": url, "X-CSRFToken": browser.cookies["hallplan_csrf"], "Content-Type": "application/json"}
        assert browser.post(f"{url}/api/v1/imports/", headers=headers, **padded).status_code == 201
        assert server.http.get(f"{server.url}/runs/", allow_redirects=False).headers["Location"] == f"{url}/runs/"
        assert server.http.get(f"{server.url}/healthz?check=database", allow_redirects=False).status_code == 200
    finally:
        nginx.kill()
        nginx.wait()
