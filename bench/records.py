"""CPU seconds of the track record and of the graph's queries, at one size and at ten times it.

python -m bench.records
"""

import datetime as dt
import json
import random
import tempfile
import time
from pathlib import Path

from engine.forecast.after.outcomes import resolve
from engine.forecast.after.track import recalibration_slope, track_record
from engine.forecast.graph.graphml import write_graphml
from engine.forecast.graph.output import Graph
from engine.forecast.graph.queries import KnowledgeGraph
from engine.forecast.graph.section import graph_section
from engine.forecast.request import ForecastRequest
from storage import runs
from storage.database import Database
from storage.records import store
from storage.records.base import digest
from storage.records.evidence import Citation
from storage.records.forecast import Forecast, Outcome, Sample, Trail
from storage.records.graph import Edge, Node

DAY = dt.date(2026, 1, 1)
SENTENCE = "Hiring slowed to 57,000 a month in June, which argues for waiting until the autumn. "
QUOTES = [Citation(source="s", start=0, end=2 * len(SENTENCE), text=2 * SENTENCE)] * 4


def seconds(work):
    started = time.process_time()
    work()
    return time.process_time() - started


def add_run(db, run):
    request = ForecastRequest(question=f"Question {run}", as_of=DAY).model_dump(mode="json")
    fields = {"question": run, "request": request, "settings": {}, "created_at": 0}
    runs.add(db, runs.RunRow(id=run, workflow="forecast", **fields))


def record_times(db, forecasts):
    """Twelve forecasts a run, each with five cited samples. Two in three are resolved."""
    chance = random.Random(0)
    for first in range(0, forecasts, 12):
        add_run(db, run := str(first))
        records = []
        for number in range(first, first + 12):
            key, value = digest(number), chance.uniform(0.05, 0.95)
            terms = {"statement": SENTENCE, "criteria": SENTENCE, "contrary_citations": QUOTES}
            sample = Sample(model="m", probability=value, reason=SENTENCE, citations=QUOTES)
            records.append(Forecast(id=key, probability=value, resolves_on=DAY, **terms))
            records.append(Trail(id=key, samples=[sample] * 5, pooled=value, blended=value))
            answer = "yes" if chance.random() < value else "no"
            records += [Outcome(id=key, answer=answer, date=DAY, recorded_at=1)] * (number % 3 > 0)
        store.save(db, run, "forecast", records)
    return {
        "record": seconds(lambda: track_record(db)),
        "resolve": seconds(lambda: resolve(db, digest(0)[:8], "yes")),
        "recalibration": seconds(lambda: recalibration_slope(db, ["m"])),
    }


def graph_times(db, size):
    """Four edges a node, a third of them causal, gathered around a few hubs."""
    chance = random.Random(0)
    nodes = [Node(id=str(n), name=f"Entity {n}", actor=n % 5 == 0) for n in range(size)]
    edges = []
    for number in range(4 * size):
        ends = [str(number // 4), str(int(size * chance.random() ** 3))]
        source, target = chance.sample(ends, 2)
        cause = {"sign": 1, "strength": chance.uniform(0.3, 1)} if number % 3 == 0 else {}
        words = {"relation": "moves", "fact": SENTENCE, "citations": QUOTES[:1]}
        edges.append(Edge(id=str(number), source=source, target=target, **words, **cause))
    add_run(db, "graph")
    store.save(db, "graph", "graph", [*nodes, *edges])
    graph, far = KnowledgeGraph(nodes, edges), [str(size - n) for n in range(1, 11)]
    queries = {
        "load graph": lambda: KnowledgeGraph.stored(db, "graph"),
        "as of": lambda: graph.as_of(DAY),
        "10 paths": lambda: [graph.paths("0", node) for node in far],
        "10 causal paths": lambda: [graph.causal_paths("0", node) for node in far],
        "cascade": lambda: graph.cascade("0"),
        "communities": graph.communities,
        "centrality": graph.centrality,
        "report section": lambda: graph_section(Graph(nodes=nodes, edges=edges)),
        "GraphML": lambda: write_graphml(db, "graph", db.path.with_suffix(".graphml"), False),
    }
    return {name: seconds(query) for name, query in queries.items()}


def measure(forecasts, nodes):
    with tempfile.TemporaryDirectory() as folder:
        db = Database(Path(folder, "runs.sqlite"))
        return record_times(db, forecasts) | graph_times(db, nodes)


def main():
    measure(12, 20)  # loads the libraries
    small, large = measure(3_000, 500), measure(30_000, 5_000)
    for name, short in small.items():
        row = {"small": round(short, 3), "large": round(large[name], 3)}
        print(json.dumps({"work": name, **row, "ratio": round(large[name] / max(short, 1e-4), 1)}))


if __name__ == "__main__":
    main()
