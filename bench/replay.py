"""Looks for results that depend on timing, on hash order or on who finished first.

    python -m bench.replay CORPUS.jsonl [CASE]...

Each case runs in two processes, with other hash seeds and other random delays on every reply. Both
must send the same requests and write the same report, and a third must replay each. A case with
`--minutes` may be cut short anywhere, so it need only replay.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.equity import support as equity
from tests.support import thinkers
from tests.support.chaos import ODDSMITH
from tests.support.model_server import ModelServer, error
from tests.support.web_server import WebServer

AS_OF = "2024-08-01"
QUESTION = "Will the Federal Reserve cut its target range by December 2024?"
FORECAST = ["run", QUESTION, "--as-of", AS_OF]
CASES = {
    "web": [*FORECAST, "--web"],
    "files": [*FORECAST, "--docs", "CORPUS", "--panel", "--audience", "500", "--seeds", "2"],
    "refusals": [*FORECAST, "--web", "--docs", "CORPUS"],
    "time limit": [*FORECAST, "--web", "--minutes", "0.25"],
    "panel": ["panel", QUESTION, "--as-of", AS_OF, "--web"],
    "analogy": ["analogy", QUESTION, "--as-of", AS_OF, "--web"],
    "equity": ["equity", "analyze", "FJORD.OL", "--data", "figures", "--docs", "CORPUS"],
}


def once(case, corpus, web, seed):
    """The requests sent, the report, and the faults that `verify` finds."""

    def unsteady(asked):
        time.sleep(random.uniform(0, 1 if case == "time limit" else 0.1))
        if case == "refusals" and random.Random(asked.identity).random() < 0.04:
            return error(400, "Refused by policy.")
        return None

    with ModelServer() as model, tempfile.TemporaryDirectory() as folder:
        (equity if case == "equity" else thinkers).script(model).intercept = unsteady
        equity.write_company(Path(folder, "figures"))
        environment = {"ODDSMITH_EMBEDDING_MODEL": "none", **os.environ, **web.environment} | {
            "ODDSMITH_DB": str(Path(folder, "runs.sqlite")),
            "ODDSMITH_WEB": "false",
            "XDG_CONFIG_HOME": folder,
        }

        def oddsmith(*words, seed=seed):
            variables = environment | {"PYTHONHASHSEED": str(seed)}
            command = [*ODDSMITH, *(corpus if word == "CORPUS" else word for word in words)]
            return subprocess.run(command, env=variables, cwd=folder, capture_output=True).stdout

        report = oddsmith(*CASES[case], *model.flags)
        oddsmith("export", "last", "-o", "run.sqlite", "--include-private")
        verdict = json.loads(oddsmith("verify", "run.sqlite", "--json", seed=seed + 100))
    faults = verdict["faults"] if verdict["replayed"] else ["It did not finish."]
    return {asked.identity for asked in model.requests}, report, faults


def main(corpus, *wanted):
    rows = [json.loads(line) for line in Path(corpus).read_text(encoding="utf-8").splitlines()]
    failed = False
    with WebServer([row for row in rows if row["date"] <= AS_OF]) as web:
        for case in wanted or CASES:
            one, other = (once(case, str(Path(corpus).resolve()), web, seed) for seed in (1, 2))
            faults = one[2] + other[2]
            if "--minutes" not in CASES[case]:
                faults += [f"{len(one[0] ^ other[0])} requests differ."] * (one[0] != other[0])
                faults += ["The reports differ."] * (one[1] != other[1])
            print(f"{case:12}{len(one[0]):4} calls  {' '.join(faults) or 'the same'}", flush=True)
            failed |= bool(faults)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
