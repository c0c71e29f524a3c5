"""The `[gkadp]` section of a config."""

from pydantic import Field

from ...contracts.cost import ModelKind
from ...contracts.settings import Settings


class GkAdpSettings(Settings):
    """The default learner. One set of defaults serves every rig."""

    model: ModelKind = Field("mechanical", description="kernel: learn with no mechanical prior")
    centres: int = Field(300, ge=50, le=1200, description="samples that carry the kernel critic")
    states: int = Field(2500, ge=1200, le=10_000, description="states that each sweep backs up")
    sweeps: int = Field(45, ge=1, le=1000, description="of value iteration (phase 2) in a round")
    phase_1: bool | None = Field(
        None,
        description="move the kernel's widths by evidence; if unset, only where that helps",
    )
    refinement: bool | None = Field(
        None, description="move samples to where the closed loop goes; if unset, likewise"
    )
