from collections import Counter

import pytest

from rulekeep.engine.analysis.programs.catalogue import Catalogue, shipped_entries
from rulekeep.engine.analysis.programs.own_catalogue import check_entry
from rulekeep.engine.analysis.shell.examples import example_failures

ENTRIES = list(shipped_entries())
CATALOGUE = Catalogue()


@pytest.mark.parametrize("entry", ENTRIES, ids=lambda entry: entry.name)
def test_entry_is_sound_and_its_examples_hold(entry):
    check_entry(entry)
    assert list(example_failures(entry, CATALOGUE)) == []


def test_every_entry_says_what_it_must_and_must_not_match():
    def signs(entry):
        expectations = (word for example in entry.examples for word in example.rpartition(" => ")[2].split())
        return {word.startswith("!") for word in expectations}

    assert [entry.name for entry in ENTRIES if signs(entry) != {True, False}] == []


def test_no_program_has_two_entries():
    names = Counter(name.lower() for entry in ENTRIES for name in (entry.name, *entry.also))
    assert [name for name, count in names.items() if count > 1] == []


def test_catalogue_has_at_least_150_entries():
    assert len(ENTRIES) >= 150
