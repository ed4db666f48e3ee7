"""Reports Celery tasks to workledger as OpenTelemetry log events.

Copy this file, and import it wherever the Celery app is made, so that producers and workers both load it.
OTEL_EXPORTER_OTLP_ENDPOINT names the Collector.
"""

import contextvars
import os
import socket
import time

from celery import current_task, signals
from celery.worker import state as worker_state
from opentelemetry.exporter.otlp.proto.http._log_exporter import OTLPLogExporter
from opentelemetry.sdk._logs import LoggerProvider
from opentelemetry.sdk._logs.export import BatchLogRecordProcessor

# A provider of its own, with room for bursts: a dropped event makes healthy work look stuck.
_provider = LoggerProvider()
_provider.add_log_record_processor(
    BatchLogRecordProcessor(OTLPLogExporter(), schedule_delay_millis=1000, max_queue_size=65536)
)
_logger = _provider.get_logger("work_events")

_OUTCOMES = {"SUCCESS": "completed", "FAILURE": "dead_lettered", "IGNORED": "cancelled", "RETRY": "retry"}
_publish_began = contextvars.ContextVar("publish_began", default=None)
_consumer = None


def _emit(event, queue, work, at=None):
    attributes = {f"work.{key}": value for key, value in work.items() if value is not None}
    attributes |= {"messaging.system": "celery", "messaging.destination.name": queue}
    _logger.emit(event_name=f"work.{event}", timestamp=at or time.time_ns(), attributes=attributes)


def _queue_of(request):
    """None for a task that was called in place, and so was never in a queue."""
    return None if request.is_eager else (request.delivery_info or {}).get("routing_key")


def _settle(request, outcome, eligible_at=None, at=None):
    if queue := _queue_of(request):
        work = {"id": request.id, "attempt": request.retries + 1, "outcome": outcome, "eligible_at": eligible_at}
        _emit("settled", queue, work, at)


@signals.before_task_publish.connect
def _publishing(**_):
    # A worker may take the task before the publish returns, so it counts as accepted from the start.
    _publish_began.set(time.time_ns())


@signals.after_task_publish.connect
def _published(headers, routing_key, **_):
    at, running = _publish_began.get(), current_task.request if current_task else None
    # retry() and replace() publish under the id of the running task.
    if running and running.id == headers["id"]:
        running.work_settled = True
        if _queue_of(running) == routing_key:
            _settle(running, "retry", headers["eta"], at)
            return
        _settle(running, "cancelled", at=at)
    _emit("accepted", routing_key, {"id": headers["id"], "eligible_at": headers["eta"]}, at)


@signals.task_prerun.connect
def _started(task, **_):
    request = task.request
    if queue := _queue_of(request):
        # Celery has no leases, but nothing runs past its hard time limit.
        limit = (request.timelimit or [None])[0] or task.time_limit
        work = {"id": request.id, "attempt": request.retries + 1, "lease.expires_at": limit and time.time() + limit}
        _emit("leased", queue, work)


@signals.task_postrun.connect
def _ended(task, state, retval, **_):
    outcome = _OUTCOMES.get(state)
    if state == "REJECTED":
        outcome = "retry" if task.acks_late and retval.requeue else "dead_lettered"
    if outcome and not task.request.get("work_settled"):
        _settle(task.request, outcome)


@signals.task_revoked.connect
def _revoked_or_expired(request, **_):
    _settle(request, "cancelled")


@signals.task_unknown.connect
def _unregistered(message, id, **_):
    _emit("settled", message.delivery_info["routing_key"], {"id": id, "outcome": "dead_lettered"})


@signals.worker_ready.connect
def _ready(sender, **_):
    global _consumer
    _consumer = sender


@signals.heartbeat_sent.connect
def _heartbeat(**_):
    if _consumer and _consumer.task_consumer:
        worker = {
            "worker.id": f"{socket.gethostname()}/{os.getpid()}",
            "worker.slots": _consumer.pool.num_processes,
            "worker.active": len(worker_state.active_requests),
        }
        for queue in _consumer.task_consumer.queues:
            _emit("heartbeat", queue.name, worker)


@signals.worker_process_shutdown.connect
def _flush(**_):
    # Pool processes exit without running atexit handlers.
    _provider.force_flush()
