"""What a stage asks the evidence for."""

from typing import Literal

from pydantic import BaseModel

Kind = Literal["web", "news", "science"]


class Query(BaseModel, frozen=True):
    text: str
    web: bool  # it may leave this machine: never so when it was written from private text
    kind: Kind = "web"
    recent: bool = True  # prefer recent passages; switch it off for base rates and history
