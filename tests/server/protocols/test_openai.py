import re
import socket
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import openai
import psutil
import pytest
from openai.types.audio import TranscriptionDiarized, TranscriptionVerbose

from benchmarks.live_server import to_mulaw
from tests.server.clients import FIRST, SECOND, pcm, request, transcribe, wait_until, wav


def test_text_formats(server):
    file = wav(pcm(FIRST))
    assert transcribe(server, file, language="hi", temperature=0).text == FIRST
    assert transcribe(server, file, response_format="text") == f"{FIRST}\n"
    cue = r"1\n00:00:00{0}\d{{3}} --> 00:00:0\d{0}\d{{3}}\n" + FIRST + "\n\n"
    assert re.fullmatch(cue.format(","), transcribe(server, file, response_format="srt"))
    vtt = transcribe(server, file, response_format="vtt")
    assert re.fullmatch("WEBVTT\n\n" + cue.format(r"\."), vtt)
    *deltas, done = transcribe(server, file, stream=True)
    assert "".join(event.delta for event in deltas) == done.text == FIRST


def test_verbose_json_has_the_words_and_times_of_transcribe(server, recognizer):
    options = {"response_format": "verbose_json", "timestamp_granularities": ["word", "segment"]}
    answer = transcribe(server, wav(pcm(SECOND), format="FLAC"), **options)
    TranscriptionVerbose.model_validate(answer.model_dump())
    words = recognizer.transcribe(np.frombuffer(pcm(SECOND), "<i2") / 32768).to_json()["words"]
    assert [(w.word, w.start, w.end) for w in answer.words] == [
        (w["word"], w["start"], w["end"]) for w in words
    ]
    assert [segment.text for segment in answer.segments] == [SECOND]
    assert (answer.language, answer.duration) == ("hindi", len(pcm(SECOND)) / 16000)


def test_each_channel_is_a_speaker(server):
    file = wav(bytes(48000) + pcm(FIRST), pcm(SECOND))
    answer = transcribe(server, file, response_format="diarized_json")
    TranscriptionDiarized.model_validate(answer.model_dump())
    assert [(one.speaker, one.text) for one in answer.segments] == [("B", SECOND), ("A", FIRST)]


def test_the_prompt_is_hotwords_and_the_model_may_name_a_graph(server):
    file = "../../call.ulaw", to_mulaw(pcm(FIRST))
    answer = transcribe(server, file, model="own", prompt="LOAN, Branch.")
    assert answer.text == "मेरा LOAN Branch चाहिए"


def test_uploads_at_once_get_their_own_answers_also_after_the_worker_died(server):
    transcribe(server, wav(bytes(2)))
    [worker] = psutil.Process(server.process.pid).children()
    worker.kill()
    wait_until(lambda: worker.status() == psutil.STATUS_ZOMBIE and worker.num_threads() == 1)
    texts = [FIRST, SECOND] * 2
    files = [wav(pcm(text)) for text in texts]
    with ThreadPoolExecutor() as pool:
        assert list(pool.map(lambda file: transcribe(server, file).text, files)) == texts


@pytest.mark.parametrize(
    ("content", "options", "complaint"),
    [
        (b"", {}, "unreadable audio"),
        (b"not audio", {}, "unreadable audio"),
        (b"", {"response_format": "xml"}, "verbose_json"),
        (b"", {"extra_body": {"graph": "other"}}, "default, own"),
    ],
)
def test_errors_have_openais_shape(server, content, options, complaint):
    with pytest.raises(openai.BadRequestError) as caught:
        transcribe(server, ("a.wav", content), **options)
    assert caught.value.type == "invalid_request_error"
    assert complaint in caught.value.body["message"] and "csasr-" not in caught.value.message


@pytest.mark.parametrize("body", [b"", b"--b\r\nbroken", b"--b--\r\n", b"--b\r\n\r\nnever ends"])
def test_a_broken_form_is_a_bad_request(server, body):
    type = "multipart/form-data; boundary=b"
    assert request(server, "POST", "/v1/audio/transcriptions", body, Content_Type=type)[0] == 400


def test_a_playlist_opens_no_file_and_no_url(server, tmp_path):
    (own := tmp_path / "own.wav").write_bytes(wav(pcm(FIRST))[1])
    with socket.create_server(("127.0.0.1", 0)) as trap:
        url = f"http://127.0.0.1:{trap.getsockname()[1]}/own.wav"
        hls = "#EXTM3U\n#EXT-X-TARGETDURATION:9\n#EXTINF:9,\n{}\n#EXT-X-ENDLIST\n"
        for target in (own, url):
            lists = {
                "a.m3u8": hls.format(target),
                "a.txt": f"ffconcat version 1.0\nfile {target}\n",
            }
            for name, text in lists.items():
                with pytest.raises(openai.BadRequestError):
                    transcribe(server, (name, text.encode()))
        trap.setblocking(False)
        with pytest.raises(BlockingIOError):
            trap.accept()


def test_the_limits_of_uploads_and_the_key(start_server):
    limits = ["--set=max_upload_bytes=100000", "--set=max_upload_seconds=5"]
    with start_server(*limits, token="open sesame") as server:
        assert transcribe(server, wav(pcm(SECOND))).text == SECOND
        with pytest.raises(openai.APIStatusError, match="100000 bytes") as caught:
            transcribe(server, wav(bytes(100_000)))
        assert caught.value.status_code == 413
        with pytest.raises(openai.BadRequestError, match="too long"):
            transcribe(server, wav(bytes(1_000_000), format="FLAC"))
        server.token = "another"
        with pytest.raises(openai.AuthenticationError):
            transcribe(server, wav(pcm(SECOND)))
        assert server.stop() == 0
