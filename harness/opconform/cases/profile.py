"""How hard a check looks."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Profile:
    name: str
    searched: int
    """Cases that Hypothesis draws for each storage rule and dtype."""
    outlines: int
    """How many combinations of ranks and attribute values the boundary list goes through."""
    large: tuple[int, ...]
    """Sizes of the large cases. Every dtype gets the first; the others go to one dtype of each rule."""
    parts: int
    """One dtype of each rule gets the whole boundary list. The others get one part in this many, in turn…"""
    keep_numeric: bool = True
    """…and all of it that is about values and rounding."""
    work: float = 12e9
    """The budget of one rule and dtype, where a budget holds. A unit is about a nanosecond."""
    known_crashes: int = 25
    """How many processes a known failure may cost on one rule. Its other cases there are not run."""
    past_31_bits: bool = False
    """Whether a case has more than 2³¹ elements, if memory allows."""


PROFILES = {
    profile.name: profile
    for profile in (
        Profile(
            "quick", searched=3, outlines=6, large=(), parts=12, keep_numeric=False, work=4e9, known_crashes=2
        ),
        Profile("default", searched=12, outlines=250, large=(150_000, 1_200_000), parts=7),
        Profile(
            "thorough",
            searched=600,
            outlines=2000,
            large=(150_000, 1_200_000, 5_000_000),
            parts=1,
            work=200e9,
            known_crashes=200,
            past_31_bits=True,
        ),
    )
}
