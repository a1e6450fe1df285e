import tracemalloc
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from csasr.data.entries import Command, Entry, Member, Url
from csasr.data.spool import Spool


@given(st.lists(st.text() | st.integers()), st.slices(20), st.text())
def test_a_spool_acts_as_a_list(items, part, more):
    spool = Spool(items)
    chosen = spool[part]
    chosen.append(more)
    assert list(chosen) == [*items[part], more]
    assert [spool[at] for at in range(-len(items), len(items))] == 2 * items
    assert (len(spool), list(spool)) == (len(items), items)


def test_its_items_take_no_memory():
    tracemalloc.start()
    spool = Spool(f"{number:1000}" for number in range(10_000))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 500_000
    assert int(spool[-1]) == 9999


def test_entries_come_back_with_every_kind_of_audio():
    sources = [
        Path("a"),
        Path("a"),
        Path("b"),
        Url("a"),
        Command("a"),
        Member(Path("a"), "b", 1, 2),
    ]
    rest = "call", "Asha", 1, 0.5, 2.0, [{"word": "x"}], {"codec": "gsm"}
    entries = [Entry("id", "x", audio, *rest) for audio in sources]
    assert list(Spool(entries)) == entries
