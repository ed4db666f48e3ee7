"""A Celery app with one queue for each way in which a task can go."""

import os
import signal
import time

import redis
from celery import Celery
from celery.exceptions import Ignore, Reject

import work_events  # noqa: F401

app = Celery("celery_tasks", broker=os.environ["BROKER_URL"])


@app.task
def succeed():
    pass


@app.task
def fail():
    raise ValueError("as planned")


@app.task(bind=True)
def retry_once(self, **options):
    if self.request.retries == 0:
        raise self.retry(**options)


@app.task(bind=True, acks_late=True)
def requeue_once(self):
    if redis.from_url(os.environ["BROKER_URL"]).incr("deliveries") == 1:
        raise Reject(requeue=True)


@app.task
def ignore():
    raise Ignore


@app.task(bind=True)
def replace(self):
    return self.replace(succeed.s().set(queue="replaced"))


@app.task
def call_in_place():
    succeed()
    succeed.apply()


@app.task(time_limit=5)
def crash():
    time.sleep(3)  # Lets the lease be exported.
    os.kill(os.getpid(), signal.SIGKILL)


def send():
    succeed.apply_async(queue="lost", task_id="lost-task")
    succeed.apply_async(queue="untaken")
    redis.from_url(os.environ["BROKER_URL"]).delete("lost", "untaken")
    time.sleep(0.1)  # The next task must be later by more than the clocks' precision.
    succeed.apply_async(queue="lost")
    succeed.apply_async()
    succeed.apply_async(queue="delayed", countdown=3600)
    succeed.apply_async(queue="expired", expires=0.001)
    fail.apply_async(queue="failed")
    retry_once.apply_async(queue="retried", kwargs={"countdown": 1})
    retry_once.apply_async(queue="backoff", kwargs={"countdown": 3600})
    retry_once.apply_async(queue="moved-from", kwargs={"countdown": 0, "queue": "moved-to"})
    requeue_once.apply_async(queue="requeued")
    ignore.apply_async(queue="ignored")
    replace.apply_async(queue="replaced")
    call_in_place.apply_async(queue="in-place")
    app.send_task("nobody.knows", queue="unknown")
    crash.apply_async(queue="crashed", task_id="crashed-task")
