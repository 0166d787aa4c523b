"""Records the exports in this folder with the real OpenTelemetry and OpenInference packages, against the fake OpenAI.

From the project's root, in an environment of its own:

    pip install openai==3.76.1 httpx opentelemetry-sdk==1.46.2 opentelemetry-exporter-otlp-proto-common==1.46.2
    pip install opentelemetry-instrumentation-openai-v2==2.4b0 openinference-instrumentation-openai==0.1.81
    pip install opentelemetry-util-genai==0.4b0
    python -m tests.importing.exports.record
"""

import json
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from tests.fakes.openai import FakeOpenAI, calling

CAPTURE = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"
LATEST = {"OTEL_SEMCONV_STABILITY_OPT_IN": "gen_ai_latest_experimental"}
EXPORTS = {
    "genai-spans": {**LATEST, CAPTURE: "span_only"},
    "genai-events": {**LATEST, CAPTURE: "event_only"},
    "genai-older": {CAPTURE: "true"},
    "genai-no-content": {},
    "openinference": {},
    "openinference-chain": {},
}
TOOLS = [{"type": "function", "function": {"name": "find_order", "parameters": {"type": "object"}}}]
POLICY = "Returns are free for 30 days."


def reply(prompt, request):
    if prompt == "Where is order 7?":
        return calling(("find_order", {"id": 7}))
    return "It was sent on Monday." if request["messages"][-1]["role"] == "tool" else "Yes, within 30 days."


def converse(tracer, is_chain):
    """Three traces: an agent that calls a tool, a second turn of a chat, and a call that fails."""
    import openai

    def ask(*messages, model="shop", **options):
        system = {"role": "system", "content": "You work for a shop."}
        return client.chat.completions.create(model=model, messages=[system, *messages], **options).choices[0].message

    client = openai.OpenAI()
    with tracer.start_as_current_span("request"):
        question = {"role": "user", "content": "Where is order 7?"}
        called = ask(question, tools=TOOLS)
        result = {"role": "tool", "tool_call_id": called.tool_calls[0].id, "content": "sent on Monday"}
        ask(question, {"content": None, **called.model_dump(exclude_none=True)}, result, tools=TOOLS)
    earlier = [{"role": "user", "content": "I bought shoes."}, {"role": "assistant", "content": "How can I help?"}]
    if is_chain:
        from openinference.instrumentation import get_retriever_attributes

        @tracer.chain
        def answer(question, language):
            with tracer.start_as_current_span("search", openinference_span_kind="retriever") as span:
                span.set_attributes(get_retriever_attributes(documents=[{"id": "returns", "content": POLICY}]))
            return {"answer": ask(*earlier, {"role": "user", "content": f"{POLICY}\n\n{question}"}).content}

        answer("Can I return them?", "en")
    else:
        ask(*earlier, {"role": "user", "content": "Can I return them?"})
    with suppress(openai.NotFoundError):
        ask({"role": "user", "content": "Hello?"}, model="no-such-model")


def record(name):
    from google.protobuf.json_format import MessageToDict
    from opentelemetry.exporter.otlp.proto.common.log_encoder import encode_logs
    from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
    from opentelemetry.sdk.logs import LoggerProvider
    from opentelemetry.sdk.logs.export import InMemoryLogRecordExporter, SimpleLogRecordProcessor
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import SimpleSpanProcessor
    from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

    spans, logs = InMemorySpanExporter(), InMemoryLogRecordExporter()
    tracing, logging = TracerProvider(), LoggerProvider()
    tracing.add_span_processor(SimpleSpanProcessor(spans))
    logging.add_log_record_processor(SimpleLogRecordProcessor(logs))
    tracer = tracing.get_tracer("shop")
    if name.startswith("genai"):
        from opentelemetry.instrumentation.openai_v2 import OpenAIInstrumentor

        OpenAIInstrumentor().instrument(tracer_provider=tracing, logger_provider=logging)
    else:
        from openinference.instrumentation import OITracer, TraceConfig
        from openinference.instrumentation.openai import OpenAIInstrumentor

        OpenAIInstrumentor().instrument(tracer_provider=tracing)
        tracer = OITracer(tracer, TraceConfig())
    converse(tracer, name.endswith("chain"))
    # A span a line, so that a trace crosses lines as it does between an exporter's batches.
    batches = [encode_spans([span]) for span in spans.get_finished_spans()]
    batches += [encode_logs(logs.get_finished_logs())] if logs.get_finished_logs() else []
    lines = [json.dumps(without_stack(MessageToDict(batch)), separators=(",", ":")) + "\n" for batch in batches]
    Path(__file__).with_name(f"{name}.jsonl").write_text("".join(lines))


def without_stack(value):
    """A stack trace holds the paths of the computer that recorded it."""
    if isinstance(value, list):
        return [without_stack(item) for item in value if item.get("key") != "exception.stacktrace"]
    return {key: without_stack(item) for key, item in value.items()} if isinstance(value, dict) else value


if __name__ == "__main__":
    if sys.argv[1:]:
        record(sys.argv[1])
    else:
        with FakeOpenAI() as server:
            server.judge = reply
            for export, variables in EXPORTS.items():
                environment = {**os.environ, **server.environment, **variables, "NO_PROXY": "127.0.0.1"}
                subprocess.run([sys.executable, "-m", __spec__.name, export], env=environment, check=True)
