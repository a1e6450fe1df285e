from itertools import islice
from pathlib import Path

import pytest

from csasr.cli.main import main
from csasr.mixing.config import MixerConfig
from csasr.mixing.mixer import Mixer
from csasr.mixing.word_alignment import align_words

PARALLEL = Path(__file__).parents[2] / "egs/tanglish_8k/text/parallel.tsv"
LOANS = "ta,en,class\nபணம்,money,noun\nபுது,new,adjective\nகட்டு,pay,verb\n"


def mix(folder, capsys, text, *options, name="text.tsv", status=0):
    (folder / name).write_text(text, encoding="utf-8")
    (folder / "loans.csv").write_text(LOANS, encoding="utf-8")
    options = [str(folder / o) if o == "loans.csv" else o for o in options]
    assert main(["mix", str(folder / name), "--copies", "300", *options]) == status
    printed = capsys.readouterr()
    return printed.err if status else set(printed.out.splitlines())


def test_every_allowed_sentence_comes_out_and_no_other(tmp_path, capsys):
    table = "ta\ten\tta-en\nநான் பணம் கட்டினேன் ஐயா.\tI paid the money, sir!\t0-0 1-3 2-1 3-4\n"
    assert mix(tmp_path, capsys, table) == {
        "i பணம் கட்டினேன் ஐயா",
        "நான் பணம் கட்டினேன் sir",
        "i பணம் கட்டினேன் sir",
        "நான் paid the money ஐயா",
        "i paid the money ஐயா",
        "நான் paid the money sir",
    }


def test_two_phrases_of_a_translation_do_not_lose_the_words_between_them(tmp_path, capsys):
    table = "ta\ten\tta-en\nவட்டி அதிகம் ஐயா\tinterest is high sir\t0-0 1-2 2-3\n"
    sentences = mix(tmp_path, capsys, table)
    assert "interest is high ஐயா" in sentences
    assert "interest high ஐயா" not in sentences


def test_links_count_tokens_as_typed_in_either_direction(tmp_path, capsys):
    table = "ID\tTA\t en \ten-ta\r\n\r\n7\tகடன் அட்டை , எங்க\twhere's credit-card ?\t0-3 1-0 1-1\r\n"
    table += "8\tசரி , கடன் அட்டை\tokay credit-card\t0-0 1-2 1-3\r\n"
    expected = {"கடன் அட்டை எங்க", "okay கடன் அட்டை", "சரி credit card"}
    assert mix(tmp_path, capsys, "\ufeff" + table) == expected


def test_three_languages_meet_in_a_sentence(tmp_path, capsys):
    table = "ta\ten\thi\tta-en\tta-hi\nஎன் புது கணக்கு\tmy new account\tमेरा नया खाता"
    table += "\t0-0 1-1 2-2" * 2
    assert len(sentences := mix(tmp_path, capsys, table)) == 3**3 - 2**3 - 1
    assert "मेरा new கணக்கு" in sentences
    assert len(mix(tmp_path, capsys, table, "--languages", "ta,hi")) == 2**3 - 2


def test_listed_phrases_are_loans_unless_their_classes_are_reversed(tmp_path, capsys):
    arguments = tmp_path, capsys, "புது பணம் கட்டு ஐயா\n\n", "--phrases", "loans.csv"
    assert len(mix(*arguments, name="text.txt")) == 2**3 - 1
    only = {"new பணம் கட்டு ஐயா"}
    assert mix(*arguments, "--reversed", "en", "noun", "verb", name="text.txt") == only


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("என் பணம்\tmy money\n", [], "no header names two or more languages"),
        ("ta\ten\n", [], "nothing stands under the header"),
        ("ta\ten\ten\nஎன்\tmy\tmy\n", [], "two columns have the same name"),
        ("ta\ten\tta-en\nஎன் பணம்\tmy money\t1-1 2-2\n", [], "text.tsv:2: '2-2' does not link"),
        ("ta\ten\n\tmy money\n", [], "text.tsv:2: the column 'ta' has no words"),
        ("ta\ten\nஎன்\tmy\textra\n", [], "text.tsv:2: more cells"),
        (f"ta\ten\nஎன்\t{'my ' * 201}\n", [], "text.tsv:2: over 200 words"),
        ("ta\ten\nஎன் பணம்\tmy money\n", ["--languages", "ta,kn"], "header: ta, en"),
        ("ta\ten\tta-en\nபணம் கட்டு\tpay money\t0-1 1-0\n", [], "no sentence of 'ta' has a place"),
        ("ta\ten\nஎன் பணம்\tmy money\n", ["--reversed", "en", "a", "b"], "cannot reverse 'a b'"),
        ("ta\ten\nஎன் பணம்\tmy money\n", ["--switch-prob", "nan"], "from 0 to 1"),
    ],
)
def test_a_mistake_is_named(tmp_path, capsys, text, options, message):
    assert message in mix(tmp_path, capsys, text, *options, status=1)


def test_an_empty_text_is_named(tmp_path, capsys):
    message = mix(tmp_path, capsys, "\n", "--phrases", "loans.csv", name="text.txt", status=1)
    assert "text.txt: no sentence. Write" in message


def test_a_seed_decides_the_sentences():
    mixers = (Mixer(MixerConfig(text=PARALLEL, seed=seed)) for seed in (0, 0, 1))
    first, again, other = (list(islice(mixer.mixed(), 50)) for mixer in mixers)
    assert first == again != other


@pytest.mark.parametrize("lang", ["en", "hi"])
def test_the_aligner_finds_most_of_the_labelled_links(lang):
    sentences = Mixer(MixerConfig(text=PARALLEL)).sentences
    found = align_words([(one.words["ta"], one.words[lang]) for one in sentences])
    labelled = [one.links[lang] for one in sentences]
    right = sum(len(a & b) for a, b in zip(found, labelled, strict=True))
    assert right / sum(map(len, found)) > 0.85
    assert right / sum(map(len, labelled)) > 0.9
