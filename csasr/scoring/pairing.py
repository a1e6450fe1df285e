"""Give each reference its hypothesis, and say what is left over."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from csasr.errors import CsasrError
from csasr.scoring.utterances import Utterance

# An alignment keeps a byte for each pair of words: 400 MB for a call of about two hours.
MAX_WORDS = 20_000

_T = TypeVar("_T")


@dataclass(frozen=True)
class Pairing:
    """References and their hypotheses, sorted by `ids`.

    Attributes:
        missing: References without a hypothesis, which were given an empty one.
        extra: Hypotheses without a reference, which are not scored.
    """

    ids: list[str]
    refs: list[Utterance]
    hyps: list[Utterance]
    missing: list[str]
    extra: list[str]


def pair_utterances(refs: Mapping[str, Utterance], hyps: Mapping[str, Utterance]) -> Pairing:
    """Pair by id, and then by any alias that names just one of the rest on each side."""
    ids = sorted(refs)
    partners = {id: id for id in ids if id in hyps}
    ref_names, hyp_names = _unique_names(refs, partners), _unique_names(hyps, partners)
    taken = set(partners)
    for name, id in ref_names.items():
        if name in hyp_names and id not in partners and hyp_names[name] not in taken:
            partners[id] = hyp_names[name]
            taken.add(hyp_names[name])
    if refs and hyps and not partners:
        raise CsasrError(
            f"no hypothesis has the id of a reference. The references have {sample(ids)}, and the "
            f"hypotheses {sample(list(hyps))}. Start each line with its utterance's id."
        )
    pairing = Pairing(
        ids,
        [refs[id] for id in ids],
        [hyps[partners[id]] if id in partners else Utterance(id, ()) for id in ids],
        missing=[id for id in ids if id not in partners],
        extra=[id for id in hyps if id not in taken],
    )
    for utterance in pairing.refs + pairing.hyps:
        if len(utterance.words) > MAX_WORDS:
            raise CsasrError(
                f"utterance '{utterance.id}' has {len(utterance.words):,} words, and at most "
                f"{MAX_WORDS:,} can be aligned. Cut it into shorter utterances."
            )
    return pairing


def renaming_references(
    refs: dict[str, Utterance], results: Iterable[tuple[str, _T]]
) -> Iterator[tuple[str, _T]]:
    """Pass results on. A reference that knows one's id only as an alias is moved to that id."""
    owners = _unique_names(refs, {})
    met = set()
    for id, result in results:
        if id not in refs and (owner := owners.get(id, id)) in refs and owner not in met:
            refs[id] = refs.pop(owner)
        met.add(id)
        yield id, result


def sample(ids: Sequence[str]) -> str:
    """Return the first few ids, for a message."""
    return ", ".join(f"'{id[:60]}'" for id in ids[:3]) + ("..." if len(ids) > 3 else "")


def _unique_names(utterances: Mapping[str, Utterance], paired: Mapping[str, str]) -> dict[str, str]:
    owners = defaultdict(list)
    for id, utterance in utterances.items():
        if id not in paired:
            for name in dict.fromkeys([id, *utterance.aliases]):
                owners[name].append(id)
    return {name: ids[0] for name, ids in owners.items() if len(ids) == 1}
