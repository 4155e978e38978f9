"""What each pattern takes under `options`."""

from typing import Annotated, Self, TypeVar

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    StringConstraints,
    ValidationInfo,
    model_validator,
)

from agents.souls.problems import unknown
from agents.souls.soul import Soul
from agents.souls.vocabulary import Options

OWN_MODEL = ("model", "fallbacks", "temperature")
FINISH, ASK = "finish", "ask"
STAGES = ("planner", "collector", "analyst", "writer", "reviewer")

Chosen = TypeVar("Chosen", bound=Options)


def options_of(soul: Soul, model: type[Chosen]) -> Chosen:
    return model.model_validate(soul.options, context={"members": soul.members})


def _members(info: ValidationInfo) -> tuple[str, ...]:
    return tuple((info.context or {})["members"])


def _is_member(name: str, info: ValidationInfo) -> str:
    if name not in _members(info):
        raise ValueError(unknown("member", name, _members(info)))
    return name


Member = Annotated[str, AfterValidator(_is_member)]
Keywords = Annotated[
    tuple[Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)], ...],
    BeforeValidator(lambda words: str(words).split(",") if isinstance(words, str | int) else words),
]


class Supervisor(Options):
    also_reads = (*OWN_MODEL, "max_steps")

    @model_validator(mode="after")
    def _keeps_its_words(self, info: ValidationInfo) -> Self:
        if taken := {FINISH, ASK}.intersection(_members(info)):
            raise ValueError(f"`{min(taken)}` is one of a supervisor's own choices; rename that member")
        return self


class Router(Options):
    also_reads = OWN_MODEL

    keywords: dict[Member, Keywords] = Field(default_factory=dict)
    fallback: Member | None = None


class Workers(Options):
    also_reads = OWN_MODEL

    max_parts: int = Field(8, ge=1, le=32)
    max_parallel: int = Field(4, ge=1, le=16)


class Handoffs(Options):
    follow_ups: bool = True


class Debate(Options):
    rounds: int = Field(2, ge=1, le=10)
    judge: Member | None = None

    @model_validator(mode="after")
    def _has_two_sides(self, info: ValidationInfo) -> Self:
        if len(set(_members(info))) < 3:
            raise ValueError("a debate needs at least three members: two sides, then a judge")
        return self


class Report(Options):
    max_branches: int = Field(6, ge=1, le=16)
    max_parallel: int = Field(6, ge=1, le=16)
    max_revisions: int = Field(3, ge=0, le=3)
    approve_plan: bool = False
    approve_draft: bool = False

    @model_validator(mode="after")
    def _has_every_stage(self, info: ValidationInfo) -> Self:
        if len(_members(info)) != len(STAGES):
            raise ValueError(f"a report needs five members, in this order: {', '.join(STAGES)}")
        return self
