"""`rediss://` against a real Redis on loopback, whose certificate is self-signed and names localhost alone."""

import shutil
import subprocess
from pathlib import Path

import pytest
import redis
from django.core.cache.backends.redis import RedisCache
from django.core.exceptions import ImproperlyConfigured
from kombu import Connection
from kombu.exceptions import OperationalError

from planner.settings import environment
from tests.server import Server
from tests.services import free_port, wait_for_port

pytestmark = pytest.mark.skipif(not shutil.which("redis-server"), reason="needs Redis")


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("redis"), free_port()
    key = "-newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout key.pem"
    command = f"openssl req -x509 {key} -subj /CN=localhost -addext subjectAltName=DNS:localhost -out cert.pem"
    subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    options = f"--bind 127.0.0.1 --port 0 --tls-port {port} --tls-cert-file cert.pem --tls-key-file key.pem"
    command = f"redis-server {options} --tls-auth-clients no --requirepass a;b"
    with subprocess.Popen(command.split(), cwd=folder, stdout=subprocess.DEVNULL) as process:
        try:
            wait_for_port(port, process)
            yield lambda host, query: f"rediss://:a;b@{host}:{port}/0{query.format(ca=folder / 'cert.pem')}"
        finally:
            process.kill()


@pytest.mark.parametrize(
    ("host", "query", "refusal"),
    [
        ("localhost", "", "self.signed"),
        ("localhost", "?ssl_cert_reqs=CERT_REQUIRED", "self.signed"),
        ("localhost", "?ssl_check_hostname=false", "self.signed"),
        ("localhost", "?ssl_ca_certs={ca}", None),
        ("127.0.0.1", "?ssl_ca_certs={ca}", "mismatch"),
        ("127.0.0.1", "?ssl_ca_certs={ca}&ssl_check_hostname=false", None),
        ("127.0.0.1", "?ssl_cert_reqs=none", None),
        ("127.0.0.1", "?ssl_cert_reqs=CERT_NONE", None),
    ],
)
def test_the_queue_and_the_cache_check_the_certificate_alike(address, host, query, refusal):
    url, options, cache = environment.broker(address(host, query), Path())

    def use_queue():
        with Connection(url, transport_options=options) as connection:
            return connection.ensure_connection(max_retries=0).connected

    def use_cache():
        return RedisCache(cache["LOCATION"], cache).get_or_set("key", True)

    for use in (use_queue, use_cache):
        if refusal:
            with pytest.raises((OperationalError, redis.ConnectionError), match=refusal):
                use()
        else:
            assert use()


def test_a_misspelt_choice_is_refused():
    with pytest.raises(ImproperlyConfigured, match="ssl_cert_reqs must be"):
        environment.broker("rediss://localhost/0?ssl_cert_reqs=no", Path())


def test_celery_checks_it_though_it_reads_the_variable_itself(address, tmp_path):
    code = """
import json
from planner.celery import app
errors = []
for connection in (app.connection_for_read(), app.connection_for_write()):
    try:
        connection.ensure_connection(max_retries=0)
    except Exception as error:
        errors.append(str(error))
print(json.dumps(errors))
"""
    errors = Server(tmp_path, CELERY_BROKER_URL=address("localhost", "")).shell(code)
    assert ["CERTIFICATE_VERIFY_FAILED" in error for error in errors] == [True, True]
