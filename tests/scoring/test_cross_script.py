import random

import pytest

from csasr.files import read_lines
from csasr.scoring.acronyms import spelt_letters
from csasr.scoring.cross_script import same_words
from csasr.text.normalise import normalise

SAME = """account/अकाउंट kya/क्या hai/है main/मैं mein/में me/में nahi/नहीं nhi/नहीं loan/लोन one/वन
emi/ईएमआई kyc/केवाईसी hdfc/एचडीएफसी hoon/हूँ woh/वो toh/तो sir/सर cheque/चेक balance/बैलेंस the/द
please/प्लीज़ transaction/ट्रांजैक्शन chahiye/चाहिए accha/अच्छा rupaye/रुपये ladka/लड़का"""
DIFFERENT = """ka/की ki/का ke/को ho/है tha/थी mera/मेरी raha/रहे kar/करो kya/किया card/कार is/उस
line/लोन hoga/होगी emi/ईएमआर की/का loan/lone kya/kyaa हैं/है loan/கடன் 5/पांच"""


def parse(pairs):
    return [tuple(normalise(word)[0] for word in pair.split("/")) for pair in pairs.split()]


@pytest.mark.parametrize(("pairs", "expected"), [(SAME, True), (DIFFERENT, False)], ids=["=", "!"])
def test_everyday_words_in_either_order(pairs, expected):
    pairs = parse(pairs)
    pairs += [pair[::-1] for pair in pairs]
    verdicts = zip(pairs, same_words(pairs), strict=True)
    assert [pair for pair, same in verdicts if same != expected] == []


def test_odd_words_do_not_match():
    pairs = [("a" * 5000, "आ" * 5000), ("ß", "अ"), ("om", "ॷ"), ("<unintelligible>", "अ")]
    assert not same_words(pairs).any()


def test_letter_names_are_read_whole():
    words = ["एसी", "एसबीआई", "एएम", "एक्स", "एक", "सीता"]
    assert list(map(spelt_letters, words)) == ["ac", "sbi", "am", "x", "", ""]


def test_dakshina_dev_pairs_match_and_those_a_letter_off_do_not(public_data):
    path = public_data / "text/dakshina-hi/hi.translit.sampled.dev.tsv"
    rows = [line.split("\t") for line in read_lines(path)]
    true = [(latin, normalise(word)[0]) for latin, word, n in rows for _ in range(int(n))]
    assert same_words(true).mean() >= 0.95

    # A virama or a nukta is neither a letter nor a vowel sign.
    letters = sorted({letter for _, word in true for letter in word} - set("़्"))
    rng = random.Random(0)
    wrong = []
    for latin, word in true:
        at = rng.choice([i for i, letter in enumerate(word) if letter in letters])
        letter = rng.choice(letters)
        middle = rng.choice([letter, letter + word[at], ""])
        wrong.append((latin, "".join(normalise(word[:at] + middle + word[at + 1 :]))))
    attested = set(true)
    assert same_words([pair for pair in wrong if pair not in attested]).mean() <= 0.05
