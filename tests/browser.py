"""Fixtures of a real browser: the `chromium` on PATH, or the one that CSASR_BROWSER names."""

import os
import shutil

import pytest

_PATIENCE_MS = 90_000


@pytest.fixture(scope="module")
def microphone(tmp_path_factory):
    """The WAV file that the browser's microphone plays once, if a test writes it first."""
    return tmp_path_factory.mktemp("microphone") / "heard.wav"


@pytest.fixture(scope="module")
def browser(microphone):
    """It ends with the module, as Playwright's event loop keeps others from running."""
    if not (program := os.environ.get("CSASR_BROWSER") or shutil.which("chromium")):
        pytest.skip("no browser: install chromium, or set CSASR_BROWSER to its path")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=_PATIENCE_MS)
    arguments = [
        "--disable-background-networking",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-audio-capture={microphone}%noloop",
    ]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=arguments)


@pytest.fixture
def page(browser):
    """A new tab. An uncaught exception or a breach of its security policy fails the test."""
    faults = []
    with browser.new_context(viewport={"width": 1240, "height": 900}) as context:
        context.set_default_timeout(_PATIENCE_MS)
        tab = context.new_page()
        tab.on("pageerror", faults.append)
        tab.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        yield tab
    assert not faults
