# From the repository's root:  ray job submit --runtime-env jobs/runtime-env.yaml miner/run.py
working_dir: .
# Remove this list if the nodes have the packages. Ray itself comes from the cluster.
pip:
  - fsspec>=2025.3
  - huggingface-hub>=1.0
  - numba>=0.61
  - numpy>=2.0
  - polars>=1.30
  - pyarrow>=20
  - s3fs>=2025.3
  - safetensors>=0.5
  - scipy>=1.13
  - tokenizers>=0.21
  - torch>=2.10
  - tqdm>=4.66
  - transformers>=5.0
  - xgboost-cpu>=3.0
# Each option of `miner run` has a variable. Keep credentials out: Ray shows these to its users.
env_vars:
  MINER_INPUT: s3://my-bucket/corpus
  MINER_OUTPUT: s3://my-bucket/relations
  MINER_TEXT_COLUMN: text
  MINER_RELATIONS: all
