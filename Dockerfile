# One image for the webserver, the daemon and the workers: see docs/cluster.md.

FROM python:3.11-slim AS build
WORKDIR /source
# The dependencies have a layer of their own, which a change to the code leaves in the cache.
COPY pyproject.toml constraints.txt ./
RUN pip install --no-cache-dir uv \
    && python -m venv /opt/venv \
    && uv pip install --no-cache --python /opt/venv --compile-bytecode \
        --constraints constraints.txt --requirements pyproject.toml --extra cluster
COPY . .
RUN uv build --wheel --out-dir /opt/dist

FROM python:3.11-slim
ENV PATH=/opt/venv/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    TMPDIR=/tmp \
    DAGSTER_HOME=/home/playgraph/dagster
RUN useradd --create-home --uid 10001 playgraph \
    && install --directory --owner playgraph $DAGSTER_HOME
COPY --from=build /opt/venv /opt/venv
RUN --mount=from=build,source=/opt/dist,target=/dist pip install --no-cache-dir --no-deps /dist/*.whl
WORKDIR /home/playgraph
COPY workspace.yaml ./
COPY deploy/worker.py deploy/
COPY deploy/dagster.yaml $DAGSTER_HOME/
USER 10001
EXPOSE 3000
CMD ["celery", "--app", "deploy.worker", "worker", "--loglevel", "INFO"]
