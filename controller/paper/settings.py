"""The `[paper]` section."""

from pydantic import Field

from ..settings import Settings


class PaperSettings(Settings):
    """GK-ADP as in the paper."""

    steps: int = Field(10_000, ge=1)
    samples: int = Field(50, ge=2, le=5_000)
