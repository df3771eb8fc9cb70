"""Whether the shards of a run are all there."""

from collections.abc import Sequence

from opconform.results.model import Results, Run


def missing_shards(runs: Sequence[Run]) -> list[str]:
    """A sentence for each sharded run that lacks some of its shards."""
    present: dict[tuple[str, str, int], set[int]] = {}
    for run in runs:
        if run.shard:
            present.setdefault((run.command, run.shard.of, run.shard.count), set()).add(run.shard.index)
    sentences = []
    for (command, _, count), indices in present.items():
        if absent := [str(index) for index in range(1, count + 1) if index not in indices]:
            listed = ", ".join(absent[:12]) + "…" * (len(absent) > 12)
            subject = (
                f"shard {listed} of {count} is" if len(absent) == 1 else f"shards {listed} of {count} are"
            )
            is_split = sum(other == command for other, _, _ in present) > 1
            cause = " (these files come from runs with different options)" * is_split
            sentences.append(f"{subject} missing from the {command}{cause}")
    return sentences


def did_its_share(results: Results) -> bool:
    """A shard is never complete by itself, but may have done all that it was given."""
    return results.complete or (
        bool(missing_shards(results.runs)) and not any(run.stopped for run in results.runs)
    )


def why_incomplete(runs: Sequence[Run]) -> str:
    reasons = dict.fromkeys([*(run.stopped for run in runs if run.stopped), *missing_shards(runs)])
    return "; ".join(reasons) or "it did not finish"
