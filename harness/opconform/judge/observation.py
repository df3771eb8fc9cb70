"""The verdict on all that a kernel did: what it raised, what it touched and what it returned."""

from collections.abc import Sequence
from dataclasses import replace

from opconform.backend.conventions import ROUNDINGS, Convention
from opconform.backend.observation import Observation
from opconform.judge.leeway import with_leeway
from opconform.judge.oracle import Oracle, Outputs
from opconform.judge.outputs import judge_outputs
from opconform.judge.verdict import Verdict


def judge_observation(
    oracle: Oracle,
    observation: Observation,
    requests: Sequence[str],
    prefilled: Outputs,
    conventions: Sequence[Convention] = (),
) -> Verdict:
    """Judge one call. `conventions` are those of the backend that apply to it."""
    if not conventions:
        return _judge(oracle, observation, requests, prefilled)
    allows = {leeway for convention in conventions for leeway in convention.allows}
    observation, used = with_leeway(oracle, observation, requests, allows)
    reasons = tuple(
        convention.reason for convention in conventions if {*used, *ROUNDINGS} & set(convention.allows)
    )
    return replace(_judge(oracle, observation, requests, prefilled), conventions=reasons)


def _judge(oracle: Oracle, observation: Observation, requests: Sequence[str], prefilled: Outputs) -> Verdict:
    if stray := next((fault for fault in observation.faults if fault[0] == "memory"), None):
        return Verdict("fail", *stray)
    if observation.raised == "unsupported":
        return Verdict("declined", message=observation.message or "the kernel raised Unsupported")
    if oracle.refusal is not None:
        if observation.raised == "refusal" or (not observation.raised and set(requests) == {"null"}):
            return Verdict("pass")
        did = observation.message if observation.raised else "returned a result"
        return Verdict("fail", "error", f"{did}, expected OperatorError: {oracle.refusal}")
    if observation.raised == "refusal":
        return Verdict("fail", "error", f"refused a valid call with OperatorError: {observation.message}")
    if observation.raised:
        return Verdict("fail", "exception", observation.message)
    verdict = Verdict("pass")
    for number, outputs in enumerate(observation.results):
        verdict = judge_outputs(oracle, outputs, requests, prefilled)
        if verdict.failed:
            if number < len(observation.emulations):
                return replace(verdict, emulation=observation.emulations[number])
            if number or len(observation.results) > 1:
                verdict = replace(verdict, message=f"{verdict.message}. {observation.disagreement}")
            break
    return Verdict("fail", *observation.faults[0]) if observation.faults and not verdict.failed else verdict
