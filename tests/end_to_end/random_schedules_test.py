"""On random programs, `explore` comes to every outcome that trying all interleavings does.

The programs are scripts for programs/scripted.c. SEEDS=FIRST..LAST tries others.
"""

import os
import random
from functools import partialmethod

from tests.end_to_end.harness import PROGRAMS, EndToEndTest

RANKS = 3
DEADLOCK = "deadlock"
SIGNAL = 3
FIRST, LAST = map(int, os.environ.get("SEEDS", "18..24").split(".."))


def generate(seed):
    chance = random.Random(seed)
    scripts = [[] for _ in range(RANKS)]

    def insert(rank, step):
        scripts[rank].insert(chance.randint(0, len(scripts[rank])), step)

    for _ in range(chance.randint(3, 4)):
        insert(chance.randrange(RANKS),
               (chance.choice("aaasxAS"), chance.randrange(2), chance.randrange(3)))
    if chance.random() < 0.5:
        writer, waiter = chance.sample(range(RANKS), 2)
        word = chance.randrange(3)
        insert(writer, ("a", word, 1))
        insert(waiter, (chance.choice("wwv"), word, 0))
    if chance.random() < 0.6:
        receiver, *senders = chance.sample(range(RANKS), RANKS)
        for sender in senders:
            insert(sender, ("t", receiver, 0))
            scripts[receiver].insert(chance.randint(0, len(scripts[receiver])), ("r", 0, 0))
        if chance.random() < 0.4:
            insert(receiver, ("p", 0, 0))
    if chance.random() < 0.5:
        sender, reader = chance.sample(range(RANKS), 2)
        target = chance.randrange(RANKS)
        insert(sender, ("u", target, 0))
        insert(reader, (chance.choice("yyg"), target, 0))
        if chance.random() < 0.4:
            insert(sender, ("g", chance.choice([target, chance.randrange(RANKS)]), 0))
    return scripts


def successors(rank, step, seen, words, mail):
    """Yields what the step sees, and the words and the messages after it.

    The last three words are the ranks' signals. A signal on its way is mail to SIGNAL + its rank.
    """
    letter, place, value = step
    senders = sorted({source for source, target in mail if target == rank})
    if letter.isupper() and not (seen and seen[-1]):
        yield 0, words, mail
    elif letter in "aAsSx":
        stored = value if letter in "sS" else words[place] + value
        yield words[place], (*words[:place], stored, *words[place + 1:]), mail
    elif letter in "wv" and words[place]:
        yield words[place], words, mail
    elif letter == "u":
        yield 0, words, mail | {(rank, SIGNAL + place)}
    elif letter in "gy" and (rank, SIGNAL + place) not in mail:
        if letter == "g" or words[SIGNAL + place]:
            yield words[SIGNAL + place], words, mail
    elif letter == "t":
        yield 0, words, mail | {(rank, place)}
    elif letter == "r":
        yield from ((source, words, mail - {(source, rank)}) for source in senders)
    elif letter == "p":
        yield from ((source + 1, words, mail) for source in [-1, *senders])


def is_flushed(script, position, place):
    """Whether the rank's next step, or the end of its script, flushes its signal."""
    return position == len(script) or (script[position][0] in "gy"
                                       and SIGNAL + script[position][1] == place)


def all_outcomes(scripts):
    outcomes = set()
    states = {(((),) * RANKS, (0,) * (SIGNAL + RANKS), frozenset())}
    while states:
        seen, words, mail = states.pop()
        unfinished = [rank for rank in range(RANKS) if len(seen[rank]) < len(scripts[rank])]
        following = {((*seen[:rank], (*seen[rank], value), *seen[rank + 1:]), *rest)
                     for rank in unfinished for value, *rest in
                     successors(rank, scripts[rank][len(seen[rank])], seen[rank], words, mail)}
        signals = {(rank, place) for rank, place in mail if place >= SIGNAL}
        if not following and not any(is_flushed(scripts[rank], len(seen[rank]), place)
                                     for rank, place in signals):
            outcomes.add(DEADLOCK if unfinished else sum(seen, ()))
        states |= following
        states |= {(seen, (*words[:place], 1, *words[place + 1:]), mail - {(rank, place)})
                   for rank, place in signals}
    return outcomes


class RandomSchedules(EndToEndTest):
    def check(self, seed):
        scripts = generate(seed)
        texts = ["".join("".join(map(str, step)) for step in script) for script in scripts]
        verdict = self.explore([*self.build(PROGRAMS / "scripted.c", RANKS), *texts])
        expected = all_outcomes(scripts)
        path = self.folder / "outcomes"
        found = {tuple(map(int, line.split()))
                 for line in (path.read_text() if path.exists() else "").splitlines()}
        errors = [finding for finding in verdict.findings if finding["severity"] == "error"]
        story = f"{texts}\n{verdict.output}"
        self.assertLessEqual(found, expected, story)
        self.assertEqual({error["kind"] for error in errors}, expected & {DEADLOCK}, story)
        if not errors:
            self.assertTrue(verdict.report["search"]["finished"], story)
            self.assertNotIn("incomplete:", verdict.output)
            self.assertEqual(found, expected, story)


for each in range(FIRST, LAST + 1):
    setattr(RandomSchedules, f"test_seed_{each}", partialmethod(RandomSchedules.check, each))
