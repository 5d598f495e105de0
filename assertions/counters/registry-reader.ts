import type { Family, Reader } from './reading.ts';

/** A registry of prom-client or of its successor, by shape, so that the subject's own copy works. */
export interface MetricsRegistry {
  getMetricsAsJSON(): Promise<unknown[]>;
  getMetricsAsArray(): unknown[];
}

interface Metric {
  name: string;
  labelNames?: string[];
  collect?: unknown;
  reset?: () => void;
}

interface MetricValues {
  name: string;
  type: string;
  values: { value: number; labels?: Record<string, string | number>; metricName?: string }[];
}

export function isRegistry(source: object): source is MetricsRegistry {
  return 'getMetricsAsJSON' in source && 'getMetricsAsArray' in source;
}

export function registryReader(registry: MetricsRegistry): Reader {
  const metricsNow = (): Metric[] => registry.getMetricsAsArray() as Metric[];
  metricsNow().forEach(epochOf);
  return async () => {
    const all = (await registry.getMetricsAsJSON()) as MetricValues[];
    const metrics = new Map(metricsNow().map((metric) => [metric.name, metric]));
    return all.flatMap(({ name, type, values }) => {
      const metric = metrics.get(name);
      const names = type === 'histogram' || type === 'summary' ? [`${name}_count`, `${name}_sum`] : [name];
      return names.map((family): Family => ({
        name: family,
        kind: type === 'gauge' ? 'gauge' : 'counter',
        labelNames: metric?.labelNames,
        epoch: metric && epochOf(metric),
        series: values
          .filter(({ metricName = name }) => metricName === family)
          .map(({ value, labels = {} }) => ({
            value,
            labels: Object.fromEntries(Object.entries(labels).map(([label, text]) => [label, String(text)])),
          })),
      }));
    });
  };
}

const epochs = new WeakMap<Metric, object>();

/** A counter that is reset and climbs back between two readings looks untouched, so `reset` itself is watched. */
function epochOf(metric: Metric): object | undefined {
  const { reset } = metric;
  // A metric with a `collect` function may reset and refill itself at every reading.
  if (!epochs.has(metric) && reset && !metric.collect) {
    epochs.set(metric, {});
    metric.reset = () => {
      epochs.set(metric, {});
      reset.call(metric);
    };
  }
  return epochs.get(metric);
}
