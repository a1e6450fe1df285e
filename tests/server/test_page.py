"""The server's page in a real browser."""

import io
import json
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
import soundfile
from playwright.sync_api import expect

from tests.server.clients import FIRST, SECOND
from tests.tiny_recipe import WORDS, say

TOKEN = "a token of the test"

# Keeps each partial that is shown, as its words and whether each is stable.
WATCH_PARTIALS = """() => {
  const partial = document.getElementById("partial");
  const seen = (word) => [word.textContent, !word.classList.contains("unstable")];
  window.partials = [];
  new MutationObserver(() => partials.push([...partial.children].map(seen)))
    .observe(partial, { childList: true });
}"""
CARRY_FILE = """([name, bytes]) => {
  const transfer = new DataTransfer();
  transfer.items.add(new File([new Uint8Array(bytes)], name));
  return transfer;
}"""
TRY_SERVER = """async ([url, token, bytes]) => {
  const socket = new WebSocket(url.replace("http", "ws"));
  const call = await new Promise((resolve) => {
    const messages = [{ config: { token } }, { eof: 1 }].map((one) => JSON.stringify(one));
    socket.onopen = () => messages.forEach((message) => socket.send(message));
    socket.onclose = (event) => resolve(event.code === 1000);
  });
  const headers = { Authorization: `Bearer ${token}` };
  const graphs = await fetch(`${url}/graphs`, { headers }).then((reply) => reply.ok, () => false);
  const body = new FormData();
  body.append("file", new File([new Uint8Array(bytes)], "a.wav"));
  await fetch(`${url}/v1/audio/transcriptions`, { method: "POST", mode: "no-cors", body })
    .catch(() => null);
  return { call, graphs };
}"""


def wav(samples, subtype="PCM_16"):
    file = io.BytesIO()
    soundfile.write(file, samples, 8000, subtype, format="WAV")
    return file.getvalue()


def drop(page, name, contents):
    transfer = page.evaluate_handle(CARRY_FILE, [name, list(contents)])
    page.dispatch_event("#words", "drop", {"dataTransfer": transfer})


def choose(page, name, contents):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Choose a file").press("Enter")
    chooser.value.set_files({"name": name, "mimeType": "audio/wav", "buffer": contents})


def lines(page):
    expect(page.get_by_role("status")).to_have_text("Done.")
    found = page.locator("#finals p").all()
    return [" ".join(line.locator(".word").all_inner_texts()) for line in found]


def record_frames(page):
    """Return lists that fill with the JSON messages that the page sends, and that it gets."""
    sent, received = [], []

    def listen(socket):
        socket.on("framesent", lambda data: isinstance(data, str) and sent.append(json.loads(data)))
        socket.on("framereceived", lambda data: received.append(json.loads(data)))

    page.on("websocket", listen)
    return sent, received


@pytest.fixture(scope="module")
def other_origin(tmp_path_factory):
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path_factory.mktemp("empty"))
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{site.server_port}"
        site.shutdown()


@pytest.fixture(scope="module")
def guarded(start_server, other_origin):
    with start_server("--allow-origin", other_origin, token=TOKEN) as server:
        yield server


def test_a_dropped_file_appears_word_by_word(page, server):
    sent, received = record_frames(page)
    page.goto(server.url)
    page.evaluate(WATCH_PARTIALS)
    page.get_by_label("Graph").select_option("own")
    page.get_by_label("Hotwords").fill(" branch \n\n")
    drop(
        page,
        "<img src=x>.wav",
        wav(np.concatenate([say(FIRST)[0], np.zeros(16000), say(SECOND)[0]])),
    )
    assert " ".join(lines(page)) == f"{FIRST} {SECOND}"
    assert (sent[0]["config"]["graph"], sent[0]["config"]["phrase_list"]) == ("own", ["branch"])

    said = [word for reply in received for word in reply.get("result", [])]
    shown = page.locator("#finals .word").evaluate_all(
        "all => all.map(w => [w.lang, getComputedStyle(w).color, +w.nextSibling.textContent])"
    )
    assert [lang for lang, _, _ in shown] == [WORDS[word["word"]] for word in said]
    assert len({colour for _, colour, _ in shown}) == len({tuple(own[:2]) for own in shown}) == 2
    assert [own[2] for own in shown] == pytest.approx([100 * w["conf"] for w in said], abs=0.51)
    partials = [
        [[word, number < reply["stable"]] for number, word in enumerate(reply["partial"].split())]
        for reply in received
        if reply.get("partial")
    ]
    assert partials
    assert [own for own in page.evaluate("partials") if own] == partials


def test_the_microphone_by_keyboard(page, server, microphone):
    sent, _ = record_frames(page)
    microphone.write_bytes(wav(np.pad(say(FIRST)[0], (24000, 8000))))
    page.context.grant_permissions(["microphone"])
    page.goto(server.url)
    page.keyboard.press("Tab")
    page.keyboard.press("Space")
    # On a loaded machine the fake microphone skips, so some words may be lost.
    expect(page.locator("#finals .word[lang=hi]").first).to_be_visible()
    drop(page, "a.wav", b"")
    expect(page.get_by_role("alert")).to_contain_text("Stop it first")
    page.get_by_label("Hotwords").fill("खाता")
    page.get_by_role("button", name="Stop").press("Enter")
    assert {*FIRST.split()} & {*" ".join(lines(page)).split()}
    assert sent[1:] == [{"config": {"phrase_list": ["खाता"]}}, {"eof": 1}]


def test_a_stereo_call_is_uploaded_and_each_party_named(page, server):
    first, second = say(FIRST)[0], say(SECOND)[0]
    call = np.stack([np.pad(first, (0, len(second))), np.pad(second, (len(first), 0))], axis=1)
    page.goto(server.url)
    choose(page, "call.wav", wav(call, "ULAW"))
    assert lines(page) == [FIRST, SECOND]
    expect(page.locator("#finals span.note")).to_have_text(["Channel 0", "Channel 1"])


def test_faults_are_told_and_the_page_goes_on(page, server):
    page.goto(server.url)
    alert = page.get_by_role("alert")
    choose(page, "notes.wav", b"no audio at all")
    expect(alert).to_contain_text("audio")
    page.context.grant_permissions([])
    page.get_by_role("button", name="Speak").click()
    expect(alert).to_contain_text("may not use the microphone")
    choose(page, "silence.wav", wav(np.zeros(4000)))
    expect(page.get_by_role("status")).to_have_text("No words were heard.")
    expect(alert).to_be_hidden()
    page.context.set_offline(True)
    choose(page, "notes.wav", b"no audio at all")
    expect(alert).to_contain_text("cannot be reached")


def test_the_token(page, guarded):
    urls = []
    page.on("request", lambda request: urls.append(request.url))
    page.on("websocket", lambda socket: urls.append(socket.url))
    page.goto(guarded.url)
    token = page.get_by_label("Token")
    expect(token).to_be_focused()
    drop(page, "a.wav", wav(say(SECOND)[0]))
    expect(page.get_by_role("alert")).to_have_text("The token is missing or wrong.")
    token.fill(TOKEN)
    token.press("Enter")
    expect(page.get_by_label("Graph").get_by_role("option")).to_have_count(1)
    drop(page, "a.wav", wav(say(SECOND)[0]))
    assert lines(page) == [SECOND]
    assert not any("token" in url for url in urls)


def test_a_page_of_another_origin_works_only_where_it_is_allowed(
    browser, server, guarded, other_origin
):
    audio = list(wav(say(SECOND)[0]))
    with browser.new_page() as page:
        page.goto(other_origin)
        with page.expect_response("**/transcriptions") as upload:
            refused = page.evaluate(TRY_SERVER, [server.url, TOKEN, audio])
        assert (refused, upload.value.status) == ({"call": False, "graphs": False}, 403)
        page.set_content(f'<iframe src="{server.url}"></iframe>')
        assert page.frames[1].locator("#speak").count() == 0
        allowed = page.evaluate(TRY_SERVER, [guarded.url, TOKEN, audio])
        assert allowed == {"call": True, "graphs": True}
