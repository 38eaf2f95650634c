// Talks to the server. The token lasts as long as the tab, and travels only in a header.

const KEY = "graphsvc-token";

export const hasToken = () => Boolean(sessionStorage.getItem(KEY));
export const keepToken = (token) => sessionStorage.setItem(KEY, token);

/** `graphsvc serve` prints a link with the token in its fragment. */
export function takeTokenFromLink() {
  if (!location.hash.startsWith("#token=")) return false;
  keepToken(location.hash.slice("#token=".length));
  history.replaceState(null, "", location.pathname);
  return true;
}

async function call(path, options = {}) {
  const headers = { Authorization: `Bearer ${sessionStorage.getItem(KEY)}`, ...options.headers };
  const reply = await fetch(path, { ...options, headers }).catch(() => {
    throw new Error("The server does not answer. Check that graphsvc serve is still running.");
  });
  const body = await reply.text();
  const isJson = reply.headers.get("Content-Type")?.startsWith("application/json");
  if (reply.ok) return JSON.parse(body, exactly);
  if (reply.status === 401) {
    sessionStorage.removeItem(KEY);
    dispatchEvent(new Event("refused"));
  }
  throw new Error(isJson ? JSON.parse(body).error : `The server answered with status ${reply.status}.`);
}

/** A whole number too large for JavaScript keeps its digits. */
function exactly(key, value, context) {
  return typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER
    ? (context?.source ?? value)
    : value;
}

export const get = (path, query = {}) => call(`${path}?${new URLSearchParams(query)}`);
export const upload = (path, body) => call(path, { method: "POST", body });

export function post(path, json = {}) {
  return call(path, {
    method: "POST",
    body: JSON.stringify(json),
    headers: { "Content-Type": "application/json" },
  });
}

export const isOpen = (job) => job.status === "queued" || job.status === "running";
export const pause = () => new Promise((resolve) => setTimeout(resolve, 700));

/** Reports on a job until it ends. Throws unless it completes. */
export async function follow(job, report) {
  while (isOpen(job)) {
    report(job);
    await pause();
    job = await get(`api/jobs/${job.id}`);
  }
  if (job.status !== "completed") throw new Error(job.error ?? "The job was cancelled.");
  return job;
}
