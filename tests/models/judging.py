from pydantic import BaseModel, Field

from engine.models.gateway import ask
from engine.models.prompt import PROMPTS, Prompt, Weighing


class Verdict(BaseModel):
    reason: str
    probability: float = Field(ge=0, le=1)
    points: list[str] = []


JUDGE = Prompt("test/judge", Verdict, max_tokens=500)
WEIGH = Prompt("test/judge", Weighing)
del PROMPTS["test/judge"]
GOOD = '{"reason": "Prices rose.", "probability": 0.7, "points": []}'


async def judge(run, *pages, **options):
    return await ask(run, JUDGE, {"pages": pages or ["a page"]}, **options)


def in_turn(*replies):
    """An interceptor that gives these replies, then lets the server answer."""
    waiting = list(replies)
    return lambda asked: waiting.pop(0) if waiting else None


def in_own_protocol(name, prompt_tokens=9):
    return {
        "anthropic": {
            "id": "m", "type": "message", "role": "assistant", "model": "m",
            "content": [{"type": "text", "text": GOOD}], "stop_reason": "end_turn",
            "usage": {"input_tokens": 9, "output_tokens": 9},
        },
        "gemini": {
            "candidates": [
                {"content": {"role": "model", "parts": [{"text": GOOD}]}, "finishReason": "STOP"}
            ],
            "usageMetadata": {"promptTokenCount": 9, "candidatesTokenCount": 9},
        },
        "cohere_chat": {
            "id": "m", "finish_reason": "COMPLETE",
            "message": {"role": "assistant", "content": [{"type": "text", "text": GOOD}]},
            "usage": {"tokens": {"input_tokens": 9, "output_tokens": 9}},
        },
        "ollama_chat": {
            "model": "m", "message": {"role": "assistant", "content": GOOD}, "done": True,
            "done_reason": "stop", "prompt_eval_count": prompt_tokens, "eval_count": 9,
        },
    }[name]  # fmt: skip
