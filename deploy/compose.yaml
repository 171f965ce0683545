# Hallplan with PostgreSQL, Redis and two workers, for a TLS proxy on the host. See docs/deploying.md.
name: hallplan

x-hallplan: &hallplan
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  init: true
  restart: unless-stopped
  depends_on:
    database: {condition: service_healthy}
    broker: {condition: service_started}
  environment:
    DATABASE_URL: postgresql://hallplan:${POSTGRES_PASSWORD:?set it in deploy/.env}@database/hallplan
    CELERY_BROKER_URL: redis://broker/0
    HALLPLAN_URL: ${HALLPLAN_URL:?set it in deploy/.env}
    # The proxy arrives through Docker's gateway, and the port is open to the host's loopback alone.
    HALLPLAN_TRUSTED_PROXY: "*"
    HALLPLAN_OUTER_PROXIES: ${HALLPLAN_OUTER_PROXIES:-}

services:
  web:
    <<: *hallplan
    command: serve --no-worker --host 0.0.0.0
    ports: ["127.0.0.1:8000:8000"]
    volumes: ["web:/data"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:8000/healthz?check=database')"]
      interval: 30s
      start_period: 60s

  worker:
    <<: *hallplan
    command: worker
    deploy:
      replicas: 2

  database:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: hallplan
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, hallplan]
      interval: 5s
      retries: 12

  # It needs no volume: the database knows every run, and lost messages are sent again.
  broker:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, ""]

volumes:
  web:
  database:
