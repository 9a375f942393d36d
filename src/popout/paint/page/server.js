// Requests to popout's own server.

// A failure that may pass: the server is gone, has other files, or cannot write.
export class NotNow extends Error {}
export class Unreachable extends NotNow {}

function unreachable() {
  throw new Unreachable("popout is not answering");
}

export async function ask(path, query = {}, body = undefined) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const address = `${path}?${new URLSearchParams(query)}`;
  const response = await fetch(address, body === undefined ? {} : post).catch(unreachable);
  const content = await response.blob().catch(unreachable);
  if (response.ok) return { content, headers: response.headers };
  // A server that is stopping cuts its requests off in plain text.
  if (!content.type.includes("json")) unreachable();
  const { error = "The request was not understood." } = JSON.parse(await content.text());
  throw new (response.status === 503 ? NotNow : Error)(error);
}

export const json = async (...request) => JSON.parse(await (await ask(...request)).content.text());
export const bytes = async (...request) => (await ask(...request)).content.arrayBuffer();
export const bitmap = async (...request) => createImageBitmap((await ask(...request)).content);

// A pause that `wake` cuts short, even if it comes first.
export class Alarm {
  async sleep(milliseconds) {
    if (!this.isRung) await new Promise((done) => setTimeout((this.ring = done), milliseconds));
    this.isRung = false;
  }

  wake() {
    this.isRung = true;
    this.ring?.();
  }
}
