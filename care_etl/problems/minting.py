"""Gives each problem the key that it had before, or mints one."""

from datetime import UTC, datetime
from functools import cached_property, lru_cache
from itertools import count

from care_etl.chart import Chart, MintedKey
from care_etl.problems.meanings import Identity
from care_etl.problems.mentions import Mention
from care_etl.problems.problem_list import Problem
from care_etl.store.keys import Keys

_ANCHOR_REACH = 12  # characters


def assign_keys(chart: Chart, problems: list[Problem], keys: Keys) -> dict[Problem, str]:
    """A key follows its problem's identity or, when that changes, the first mention that it was given for.

    Keys in use choose before retired ones, and older before newer. `chart.problem_keys` is brought up to date.
    """
    marks, assigned, seen = _Marks(problems, keys), dict[Problem, str](), set[str]()
    for minted in sorted(chart.problem_keys, key=lambda minted: minted.retired):
        if minted.key in seen:
            continue
        seen.add(minted.key)
        problem = marks.by_identity.get(minted.identity)
        if problem is None or problem in assigned:
            problem = marks.by_anchor.get(minted.anchor, problem)
        minted.retired = problem is None or problem in assigned
        if problem:
            minted.identity = marks.identities[problem]
            if not minted.retired:
                assigned[problem], minted.anchor = minted.key, marks.anchor(problem.group.mentions[0])
    now = datetime.now(UTC).replace(tzinfo=None)
    for problem in problems:
        if problem not in assigned:
            # The first mention names the key, so one load and several loads in date order mint the same one.
            first = problem.group.mentions[0]
            name = _spelled(first.meaning.identity)
            drafts = (keys.derive("problem", chart.key, f"{name}#{n}" if n else name) for n in count())
            assigned[problem] = key = next(draft for draft in drafts if draft not in seen)
            seen.add(key)
            chart.problem_keys.append(MintedKey(now, key, marks.identities[problem], marks.anchor(first)))
    return assigned


def _spelled(identity: Identity) -> str:
    return "|".join(identity).rstrip("|")


@lru_cache(maxsize=20_000)
def _hashed(identity: Identity, keys: Keys) -> str:
    return keys.derive("identity", _spelled(identity))


class _Marks:
    """They are keyed hashes, so that a note's purge leaves no diagnosis behind in them."""

    def __init__(self, problems: list[Problem], keys: Keys) -> None:
        self._keys = keys
        self.identities = {problem: _hashed(problem.group.identity, keys) for problem in problems}
        self.by_identity = {identity: problem for problem, identity in self.identities.items()}

    def anchor(self, mention: Mention) -> str:
        """The words around it tell one "stone" from the note's others. Offsets would move with each amendment."""
        return self._keys.derive("anchor", mention.note.key, mention.sentence(_ANCHOR_REACH), mention.words)

    @cached_property
    def by_anchor(self) -> dict[str, Problem]:
        return {
            self.anchor(mention): problem for problem in reversed(self.identities) for mention in problem.group.mentions
        }
