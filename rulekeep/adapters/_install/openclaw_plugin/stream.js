// A `rulekeep stream` process: started on demand, asked one event at a time, and ended when idle.

import { spawn } from "node:child_process";
import { createInterface } from "node:readline";

const IDLE_MS = 10 * 60_000;

class Ended extends Error {}

export class Stream {
  #settings;
  #queue = Promise.resolve();
  #running;
  #idle;

  constructor({ command = ["rulekeep", "stream"], home, timeoutMs = 25_000 } = {}) {
    this.#settings = { command, home, timeoutMs };
  }

  /** The answer to the event that `describe` gives when its turn comes. Without an answer it rejects. */
  ask(describe) {
    const answer = this.#queue.then(async () => {
      const line = `${JSON.stringify(describe())}\n`;
      try {
        return await this.#exchange(line);
      } catch (error) {
        // Turns and calls have ids, so one that is sent twice counts once.
        if (error instanceof Ended) return this.#exchange(line);
        throw error;
      }
    });
    this.#queue = answer.catch(() => {});
    return answer;
  }

  async #exchange(line) {
    const { child, lines, failure } = (this.#running ??= this.#start());
    const { timeoutMs } = this.#settings;
    let deadline;
    const overdue = new Promise((_, reject) => {
      deadline = setTimeout(reject, timeoutMs, new Error(`the stream gave no answer within ${timeoutMs / 1000} s`));
    });
    clearTimeout(this.#idle);
    try {
      child.stdin.write(line);
      const next = await Promise.race([lines.next(), overdue]);
      if (next.done) throw new Ended(await Promise.race([failure, overdue]));
      const answer = JSON.parse(next.value);
      if (answer?.protocol !== 1) throw new Error("the stream answered in another protocol");
      this.#idle = setTimeout(() => this.#stop(), IDLE_MS).unref();
      return answer;
    } catch (error) {
      this.#stop(); // A late answer must not be taken for the next one.
      throw error;
    } finally {
      clearTimeout(deadline);
    }
  }

  #start() {
    const { command, home } = this.#settings;
    const env = home ? { ...process.env, RULEKEEP_HOME: home } : process.env;
    const child = spawn(command[0], command.slice(1), { env, windowsHide: true });
    let complaint = "";
    child.stderr.on("data", (data) => (complaint = `${complaint}${data}`.slice(-1000)));
    child.stdin.on("error", () => {}); // The end of its output reports that.
    const failure = new Promise((resolve) => {
      child.on("error", (error) => resolve(`the stream cannot be started (${error.message})`));
      child.on("close", (code, signal) => {
        const lastWords = complaint.trim().split("\n").at(-1);
        resolve(`the stream ended with ${signal ?? `code ${code}`}${lastWords && `: ${lastWords}`}`);
      });
    });
    // It must not keep a one-off `openclaw agent` alive. It ends by itself when its input does.
    for (const handle of [child, child.stdin, child.stdout, child.stderr]) handle.unref();
    return { child, failure, lines: createInterface({ input: child.stdout })[Symbol.asyncIterator]() };
  }

  #stop() {
    const { child } = this.#running;
    this.#running = undefined;
    child.stdin.destroy();
    if (child.pid) child.kill("SIGKILL");
  }
}
