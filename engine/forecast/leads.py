"""What the red team, the graph and the simulation propose for research. It is never evidence."""

from typing import Literal

from pydantic import BaseModel


class Probe(BaseModel):
    origin: Literal["red team", "simulation", "graph"]
    doubt: str
    search: str  # its subject alone, since a question's framing misleads a search engine
    private: bool = False  # worded from the user's private files, so not for a web search
