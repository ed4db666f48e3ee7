// A BullMQ producer or worker, traced by bullmq-otel. Its one argument is its settings as JSON.
// The producer answers each line of standard input with one line.
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { context, propagation, trace } from '@opentelemetry/api';
import { AsyncLocalStorageContextManager } from '@opentelemetry/context-async-hooks';
import { W3CTraceContextPropagator } from '@opentelemetry/core';
import { OTLPTraceExporter } from '@opentelemetry/exporter-trace-otlp-proto';
import { resourceFromAttributes } from '@opentelemetry/resources';
import { BatchSpanProcessor, TracerProvider } from '@opentelemetry/sdk-trace';
import { FlowProducer, Queue, Worker } from 'bullmq';
import { BullMQOtel } from 'bullmq-otel';

const settings = JSON.parse(process.argv[2]);
const role = settings.Worker ? 'worker' : 'producer';

context.setGlobalContextManager(new AsyncLocalStorageContextManager());
propagation.setGlobalPropagator(new W3CTraceContextPropagator());
trace.setGlobalTracerProvider(new TracerProvider({
  resource: resourceFromAttributes({ 'service.name': role, 'service.instance.id': String(process.pid) }),
  spanProcessors: [new BatchSpanProcessor({
    exporter: new OTLPTraceExporter({ url: settings.TracesURL }),
    scheduledDelayMillis: settings.Worker?.NeverExports ? 3_600_000 : 200,
    maxExportBatchSize: 2048,
    maxQueueSize: 1 << 18,
  })],
}));

const shared = {
  connection: { host: '127.0.0.1', port: Number(settings.Broker), retryStrategy: () => 200 },
  telemetry: new BullMQOtel({ tracerName: 'bullmq' }),
};
const report = (error) => console.error(role, error.message);

function work({ Queue: name, Slots }) {
  const handle = async (job) => {
    if (job.data.FailsOnce && job.attemptsMade === 0) throw new Error('first attempt');
    if (job.data.RunMillis && !(job.data.HangsOnce && job.attemptsStarted > 1)) await sleep(job.data.RunMillis);
  };
  new Worker(name, handle, {
    ...shared, concurrency: Slots, lockDuration: settings.LockMillis, stalledInterval: 1000, runRetryDelay: 200,
  }).on('error', report);
}

const queues = new Map();
function queue(name) {
  if (!queues.has(name)) queues.set(name, new Queue(name, shared).on('error', report));
  return queues.get(name);
}

const entry = (job) => ({
  name: 'task',
  data: job,
  opts: {
    delay: job.DelayMillis,
    priority: job.LowPriority ? 100 : 0,
    attempts: job.FailsOnce && job.OneAttempt ? 1 : 3,
    backoff: 500,
    removeOnComplete: job.LeavesNoRecord,
  },
});

const commands = {
  async add({ Queue: name, Jobs }) {
    const entries = Jobs.map(entry);
    if (entries.length > 1) return (await queue(name).addBulk(entries)).map((job) => job.id);
    return [(await queue(name).add('task', entries[0].data, entries[0].opts)).id];
  },
  async remove({ Queue: name, ID }) {
    await (await queue(name).getJob(ID)).remove();
  },
  async redrive({ Queue: name, ID }) {
    await (await queue(name).getJob(ID)).retry();
  },
  async debounce({ Queue: name }) {
    return [(await queue(name).add('task', {}, { delay: 3_600_000, deduplication: { id: 'key', replace: true } })).id];
  },
  async schedule({ Queue: name, ID }) {
    return [(await queue(name).upsertJobScheduler('yearly', { pattern: ID })).id];
  },
  async flow({ Queue: name, Jobs }) {
    const children = Jobs.map((job) => ({ ...entry(job), queueName: name }));
    return [(await new FlowProducer(shared).add({ name: 'task', data: {}, queueName: name, children })).job.id];
  },
};

if (settings.Worker) {
  work(settings.Worker);
} else {
  for await (const line of createInterface({ input: process.stdin })) {
    const request = JSON.parse(line);
    const reply = await commands[request.Command](request).then((IDs) => ({ IDs }), (error) => ({ Error: error.message }));
    console.log(JSON.stringify(reply));
  }
}
