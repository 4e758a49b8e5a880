# One image for the webserver, the daemon and the workers: see docs/cluster.md.

FROM python:3.11-slim AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/venv \
    && /opt/venv/bin/pip install --no-cache-dir --constraint constraints.txt '.[cluster]'

FROM python:3.11-slim
ENV PATH=/opt/venv/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    TMPDIR=/tmp \
    DAGSTER_HOME=/home/playgraph/dagster
RUN useradd --create-home --uid 10001 playgraph \
    && install --directory --owner playgraph $DAGSTER_HOME
COPY --from=build /opt/venv /opt/venv
WORKDIR /home/playgraph
COPY workspace.yaml ./
COPY deploy/worker.py deploy/
COPY deploy/dagster.yaml $DAGSTER_HOME/
USER 10001
EXPOSE 3000
CMD ["celery", "--app", "deploy.worker", "worker", "--loglevel", "INFO"]
