"""The `[khdp]` section."""

from pydantic import Field

from ..settings import Settings


class KhdpSettings(Settings):
    """KHDP with the settings of section 4.2."""

    steps: int = Field(10_000, ge=1)
    sigma: float = Field(1.8, gt=0)
