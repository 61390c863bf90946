import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";

export interface Settings {
  seats: number;
  priority: string;
  email: string | null;
  webhook: string | null;
}

export interface Queue extends Settings {
  id: string;
  name: string;
  revision: number;
  ready: boolean;
}

const ATTEMPTS = 5;

/** A client of the API in server.js. It knows nothing of tfmux. */
export function connect(url: string, token: string) {
  /** Null if there is no such queue. */
  async function call<T>(
    method: string,
    path: string,
    signal: AbortSignal,
    data?: object,
  ): Promise<T | null> {
    // With the same key on each attempt, a create whose answer was lost is not made twice.
    const headers = { authorization: `Bearer ${token}`, "idempotency-key": randomUUID() };
    for (let attempt = 1; ; attempt++) {
      const response = await fetch(url + path, { method, headers, body: JSON.stringify(data), signal });
      const body = await response.json();
      if (response.ok) return body as T;
      if (response.status === 404) return null;
      if (response.status !== 503 || attempt === ATTEMPTS)
        throw new Error(`${method} ${path} gave ${response.status}`, { cause: body });
      await sleep(2 ** attempt * 5, undefined, { signal });
    }
  }

  function found<T>(result: T | null): T {
    if (result === null) throw new Error("The queue is gone");
    return result;
  }

  const get = (id: string, signal: AbortSignal) => call<Queue>("GET", `/queues/${id}`, signal);
  return {
    get,
    create: (queue: Settings & { name: string }, signal: AbortSignal) =>
      call<Queue>("POST", "/queues", signal, queue).then(found),
    update: (id: string, settings: Settings, signal: AbortSignal) =>
      call<Queue>("PATCH", `/queues/${id}`, signal, settings).then(found),
    delete: (id: string, signal: AbortSignal) => call("DELETE", `/queues/${id}`, signal),
    async waitUntilReady(id: string, signal: AbortSignal) {
      while (!found(await get(id, signal)).ready) await sleep(20, undefined, { signal });
    },
    async list(signal: AbortSignal) {
      const queues: Queue[] = [];
      for (let cursor: string | undefined = "0"; cursor !== undefined; ) {
        const page: { queues: Queue[]; next?: string } = found(
          await call("GET", `/queues?cursor=${cursor}`, signal),
        );
        queues.push(...page.queues);
        cursor = page.next;
      }
      return queues;
    },
  };
}
