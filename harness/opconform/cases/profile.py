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
    parts: int
    """One dtype of each rule gets the whole boundary list. The others get one part in this many, in turn…"""
    keep_numeric: bool = True
    """…and all of it that is about values and rounding."""


PROFILES = {
    profile.name: profile
    for profile in (
        Profile("quick", searched=3, outlines=6, large=(), parts=6, keep_numeric=False),
        Profile("default", searched=16, outlines=24, large=(150_000, 1_200_000), parts=3),
        Profile("thorough", searched=600, outlines=200, large=(150_000, 1_200_000, 5_000_000), parts=1),
    )
}
