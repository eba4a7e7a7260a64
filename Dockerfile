FROM python:3.11-slim

ENV SORTLINE_HOST=0.0.0.0 \
    SORTLINE_PORT=8000 \
    SORTLINE_DATA_DIR=/data \
    NUMBA_CACHE_DIR=/var/cache/sortline \
    PIP_NO_CACHE_DIR=1

WORKDIR /src
COPY requirements/run.txt requirements/
RUN pip install --no-deps --requirement requirements/run.txt
COPY pyproject.toml README.md LICENSE ./
COPY service service
RUN pip install --no-deps . \
    && useradd --system --uid 10001 sortline \
    && install --directory --owner sortline --mode 700 "$SORTLINE_DATA_DIR" "$NUMBA_CACHE_DIR"

USER 10001
WORKDIR /data
# Compiles the kernels into the image. On another kind of processor, the first start does it again.
RUN python -c "import sortline.api.app, sortline.training.train"

VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=3s --start-period=120s CMD \
    python -c "import os, urllib.request as r; r.urlopen(f'http://127.0.0.1:{os.environ[\"SORTLINE_PORT\"]}/v2/health/ready')"
CMD ["sortline", "serve"]
