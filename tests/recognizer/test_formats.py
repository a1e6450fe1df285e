from csasr.recognizer.formats import srt_lines, text_lines
from csasr.results import Transcript, Word


def party(**starts):
    return Transcript(tuple(Word(word, "en", at, at + 0.4) for word, at in starts.items()))


def test_a_dialogue_has_a_line_for_each_turn_and_an_interruption_splits_no_phrase():
    channels = {0: party(your=0, card=0.5, works=1, again=3, bye=3700), 1: party(hmm=0.6, ok=65)}
    assert list(text_lines(channels, tags=False)) == [
        "00:00:00\tchannel 0\tyour card works",
        "00:00:00\tchannel 1\thmm",
        "00:00:03\tchannel 0\tagain",
        "00:01:05\tchannel 1\tok",
        "01:01:40\tchannel 0\tbye",
    ]


def test_subtitles_are_short_and_in_time_order():
    long = party(**{f"w{n}": n / 2 for n in range(12)})
    assert list(srt_lines({0: long, 1: party(yes=1)}, tags=False)) == [
        *("1", "00:00:00,000 --> 00:00:04,900", "Channel 0: w0 w1 w2 w3 w4 w5 w6 w7 w8 w9", ""),
        *("2", "00:00:01,000 --> 00:00:01,400", "Channel 1: yes", ""),
        *("3", "00:00:05,000 --> 00:00:05,900", "Channel 0: w10 w11", ""),
    ]
