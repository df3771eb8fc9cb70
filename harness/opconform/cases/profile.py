"""How hard a check looks."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Profile:
    name: str
    searched: int
    """Cases that Hypothesis draws for each storage rule and dtype."""
    outlines: int
    """How far the boundary list goes in covering pairs of attribute values."""
    large: tuple[int, ...]
    """Sizes of the large cases. Every dtype gets the first; the others go to one dtype of each rule."""
    everything: bool = True
    """If not, only one dtype of each rule gets the whole boundary list, and the others a part each."""


PROFILES = {
    profile.name: profile
    for profile in (
        Profile("quick", searched=3, outlines=6, large=(), everything=False),
        Profile("default", searched=20, outlines=24, large=(150_000, 1_200_000)),
        Profile("thorough", searched=600, outlines=200, large=(150_000, 1_200_000, 5_000_000)),
    )
}
