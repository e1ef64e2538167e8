"""Where the libraries that are not installed lie, and how their programs are named."""

from pathlib import Path

SOURCES = Path(__file__).resolve().parents[3] / ".venvs/sources"
NAMES = "^(vllm|sglang|b12x|liger|liger_older)-"
NOT_FETCHED = f"{SOURCES} is missing; `python tools/fetch_sources.py` makes it"
