"""The panel and the analogy analysis against the time of their longest chain of calls.

    python -m bench.thinking CORPUS.jsonl [LATENCY] [DEPTH]

The model is a stand-in that takes LATENCY seconds a call. Each is timed as a whole command:
first on a new file, where it must index and embed the corpus, and then again on that file.
"""

import json
import os
import subprocess
import sys
import tempfile
import time

from bench.research import in_sequence
from tests.support.chaos import ODDSMITH
from tests.support.model_server import ModelServer
from tests.support.thinkers import script

QUESTION = "Why has inflation stayed above the Federal Reserve's target?"


def measure(folder, latency, *words):
    environment = os.environ | {"ODDSMITH_DB": f"{folder}/runs.sqlite", "XDG_CONFIG_HOME": folder}
    with ModelServer(latency=latency) as model:
        command = [*ODDSMITH, *words, "--no-web", "--json", *script(model).flags]
        started = time.monotonic()
        done = subprocess.run(command, env=environment, capture_output=True, check=True)
        seconds, chain = time.monotonic() - started, in_sequence(model.requests)
    usage = json.loads(done.stdout)["usage"]
    return (
        f"{seconds / (chain * latency):.2f}x a chain of {chain} calls; "
        f"{usage['calls']} calls and {usage['input_tokens']:,} input tokens in {seconds:.1f} s"
    )


def main(corpus, latency="4", depth="standard"):
    for workflow in ("panel", "analogy"):
        with tempfile.TemporaryDirectory() as folder:
            for seed, which in enumerate(["on a new file", "again"]):
                words = [workflow, QUESTION, "--docs", corpus, f"--depth={depth}", f"--seed={seed}"]
                print(f"{workflow} {which}: {measure(folder, float(latency), *words)}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
