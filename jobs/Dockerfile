# From the repository's root:  docker build -f jobs/Dockerfile -t discourse-miner .
FROM rayproject/ray:2.61.0-py311-gpu
COPY --chown=ray pyproject.toml README.md /tmp/source/
COPY --chown=ray miner /tmp/source/miner
RUN pip install --no-cache-dir '/tmp/source[s3,gcs]'
