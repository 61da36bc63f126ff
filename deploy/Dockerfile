# From the repository's root: docker build --file deploy/Dockerfile --tag crawl-classify .
FROM python:3.11 AS build
COPY . /source
RUN python -m venv /opt/crawl-classify \
    && /opt/crawl-classify/bin/pip install --no-cache-dir --constraint /source/constraints.txt '/source[browser,dask]'

FROM python:3.11-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends chromium-headless-shell \
    && rm -rf /var/lib/apt/lists/*
RUN useradd --create-home --uid 1000 crawler && install --directory --owner crawler /project
COPY --from=build /opt/crawl-classify /opt/crawl-classify
ENV PATH=/opt/crawl-classify/bin:$PATH NUMBA_CACHE_DIR=/home/crawler/numba
USER crawler
WORKDIR /project
VOLUME /project
CMD ["crawl-classify", "serve"]
