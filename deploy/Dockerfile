FROM python:3.11-slim
COPY requirements.txt /source/
RUN pip install --no-cache-dir --requirement /source/requirements.txt
COPY pyproject.toml README.md LICENSE /source/
COPY inventory /source/inventory
COPY optimizer /source/optimizer
COPY planner /source/planner
COPY templates /source/templates
RUN pip install --no-cache-dir --no-deps /source \
    && useradd --system hallplan \
    && install -d -o hallplan -m 700 /data
USER hallplan
ENV HALLPLAN_DATA=/data
ENTRYPOINT ["hallplan"]
