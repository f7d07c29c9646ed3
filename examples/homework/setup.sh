#!/usr/bin/env bash
# Gradescope runs this once, to build the image. It needs scc-env's wheel and constraints.txt beside it.
set -euo pipefail
cd "$(dirname "$0")"

# The index for CPU builds, from PyTorch's install page. Without it, torch brings several GB of CUDA.
TORCH_INDEX=

# Gradescope's Ubuntu 22.04 has Python 3.10. uv fetches 3.11, for which the pinned torch has a wheel.
apt-get update
apt-get install -y python3-pip
python3 -m pip install --target uv uv
uv/bin/uv venv --seed --python 3.11 venv
venv/bin/python -m pip install -r constraints.txt ${TORCH_INDEX:+--index-url "$TORCH_INDEX"}
venv/bin/python -m pip install -c constraints.txt scc_env-*.whl
