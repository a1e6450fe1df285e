"""Prometheus metrics. Every label's values are ours, so a client cannot add series."""

from prometheus_client import Counter, Gauge, Histogram

_BUCKETS = (0.005, 0.01, 0.025, 0.05, 0.092, 0.15, 0.25, 0.5, 1, 2.5, 5)

CALLS = Gauge("csasr_calls_active", "Running calls.", ["protocol"])
ENDED = Counter("csasr_calls_ended", "Calls that have ended.", ["protocol", "reason"])
REFUSED = Counter("csasr_refused", "Calls and requests that were turned away.", ["reason"])
BAD_MESSAGES = Counter("csasr_bad_messages", "Messages of running calls that were skipped.")
TRACKS = Gauge("csasr_tracks_active", "Tracks of running calls.")
CAPACITY = Gauge("csasr_tracks_capacity", "Talking tracks that the cores are measured to bear.")
AUDIO = Counter("csasr_audio_seconds", "Audio of calls that has come in.")
WORK = Counter("csasr_work_seconds", "Time that recognising live calls has taken.")
FINALS = Counter("csasr_finals", "Final results.")
SECOND_PASSES = Counter("csasr_second_passes", "Finals that went to the LLM pass.", ["outcome"])
UNHEARD = Counter("csasr_finals_unheard", "Finals of telephony calls that nothing listened for.")
LATENCY = Histogram(
    "csasr_latency_seconds", "From a live track's having work to its results.", buckets=_BUCKETS
)
SUBSCRIBERS = Gauge("csasr_subscribers_active", "Connected subscribers.")
SLOW_SUBSCRIBERS = Counter("csasr_slow_subscribers", "Subscribers cut off for falling behind.")
LOST_LINES = Counter("csasr_lost_lines", "Events that could not be written as JSON lines.")
UPLOADS = Counter("csasr_uploads", "Uploaded files that were transcribed.")
RELOADS = Counter("csasr_graph_reloads", "Reloads of graphs.", ["graph", "outcome"])
