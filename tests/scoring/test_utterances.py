import gc
import json

import pytest

from csasr.data.formats.table import read_table
from csasr.errors import CsasrError
from csasr.scoring.pairing import MAX_WORDS, pair_utterances
from csasr.scoring.utterances import Utterance, read_utterances


@pytest.fixture
def read(tmp_path):
    def run(text):
        (tmp_path / "file").write_bytes(text.encode())
        return read_utterances(tmp_path / "file")

    return run


def json_lines(*objects):
    return "".join(json.dumps(fields) + "\n" for fields in objects)


@pytest.mark.parametrize(
    "text",
    [
        "a मेरा loan\nb\n",
        "\ufeffa\tमेरा\xa0 Loan.\r\n\r\n b \r\n",
        ";; a comment\na 1 0.5 0.3 loan 0.9\na 1 0.1 0.4 मेरा 1.0\nb 1 0 1.5 [noise]\n",
        json_lines({"id": "a", "text": "मेरा loan"}, {"id": "b", "text": "", "words": []}),
        "ID\tSpeaker\tText\na\ts\tमेरा loan\nb\ts\n",
        'id,text\na,"मेरा, loan"\n,\nb,\n',
        "sep=,\nCalls of May,\n,\nid,text\na,मेरा loan\nb,\n",
        "\ufeffa मेरा loan\n\ufeffb\n",
        "text;id\nमेरा loan;a\n;b\n",
    ],
)
def test_every_format_gives_the_same_words(read, text):
    assert {id: u.words for id, u in read(text).items()} == {"a": ["मेरा", "loan"], "b": []}


def test_a_text_of_digits_is_not_taken_for_ctm(read):
    assert read("a 1 2 3 4\nb 5 6 7 8\n")["b"].words == ["5", "6", "7", "8"]


def test_languages_and_times_follow_normalisation(read):
    pieces = [("Rs.", "en"), ("500", "en"), ("[noise]", "en"), ("bhejo", "hi-Latn")]
    words = [{"word": w, "lang": c, "start": i, "end": i + 1} for i, (w, c) in enumerate(pieces)]
    assert read(json_lines({"id": 7, "speaker": 0, "words": words})) == {
        "7": Utterance("7", ["₹500", "bhejo"], ["en", "hi"], [(0, 2), (3, 4)], "0")
    }


def test_transcribed_files_pair_with_their_names_and_channels(read):
    files = [("calls/a.wav", 0), ("calls/b.mp3", 0), ("calls/b.mp3", 1), ("c.wav", 0)]
    hyps = read(json_lines(*({"audio": a, "channel": c, "text": "x"} for a, c in files)))
    pairing = pair_utterances(read("a x\nb-1 x\nb-0 x\nd x\n"), hyps)
    assert [hyp.id for hyp in pairing.hyps[:3]] == ["calls/a.wav", "calls/b.mp3-0", "calls/b.mp3-1"]
    assert (pairing.missing, pairing.extra) == (["d"], ["c.wav"])


def test_a_table_without_ids_pairs_with_the_ids_that_decode_gives_its_rows(read, tmp_path):
    table = "audio,text\nMarch calls/call 1.wav,a\n./x y/2.wav,b\nz\\2.wav,c\n"
    (tmp_path / "calls.csv").write_text(table)
    entries = read_table(tmp_path / "calls.csv").entries
    pairing = pair_utterances(read(table), read("".join(f"{e.id} {e.text}\n" for e in entries)))
    assert [hyp.words for hyp in pairing.hyps] == [ref.words for ref in pairing.refs]


def test_a_name_that_two_files_share_pairs_with_neither(read):
    hyps = read(json_lines(*({"audio": path, "text": "x"} for path in ("x/a.wav", "y/a.wav"))))
    with pytest.raises(CsasrError, match="no hypothesis has the id"):
        pair_utterances(read("a x\n"), hyps)


def test_an_overlong_utterance_is_refused():
    refs = {"a": Utterance("a", ["x"] * (MAX_WORDS + 1))}
    with pytest.raises(CsasrError, match="'a' has 20,001 words"):
        pair_utterances(refs, refs)


def test_unknown_tags_are_listed(read, caplog):
    read("a [zing] hello [zing] [noise]\n")
    assert "[zing] (2)" in caplog.text and "[noise]" not in caplog.text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a x\n\na y\n", "file:3: the id 'a' is also on line 1"),
        ('{"id": "a", "text": "x"}\n{"id": "b", "te', "file:2: not valid JSON"),
        ('[{"id": "a", "text": "x"}]', "file:1: not a JSON object"),
        ('{"text": "x"}', "no 'id'"),
        ('{"id": "a", "txt": "x"}', "'text' is missing"),
        ('{"id": "a", "words": ["x"]}', "'words' must be a list"),
        ('{"id": "a", "words": [{"word": "x", "start": 2, "end": 1}]}', "ends before it starts"),
        ('{"id": "a", "text": "x", "hotwords": "x"}', "list of strings"),
        ("a 1 0.1 0.2 x\na 1 0.3 0.2 y\na 1 z\n", "file:3: not a CTM line"),
        ("a 1 0.1 -0.2 x\n", "duration is negative"),
        ("id,text\na,x, y\n", "file:2: more cells"),
        ('id,text\na,"x\nb,y\n', "quotation marks"),
    ],
)
def test_bad_files_are_explained(read, text, message):
    with pytest.raises(CsasrError, match=message):
        read(text)


@pytest.mark.parametrize("switch", [gc.disable, gc.enable])
def test_the_garbage_collector_is_left_as_it_was(read, switch):
    switch()
    before = gc.isenabled()
    with pytest.raises(CsasrError):
        read("a x\na y\n")
    assert gc.isenabled() == before
