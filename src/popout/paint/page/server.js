// Requests to popout's own server.

export class Unreachable extends Error {}

export async function ask(path, body) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(path, body === undefined ? {} : post).catch(() => {
    throw new Unreachable("popout is not answering.");
  });
  if (!response.ok) throw new Error((await response.json()).error ?? "The request was not understood.");
  return response;
}

export const json = async (path, body) => (await ask(path, body)).json();

export const bitmap = async (path) => createImageBitmap(await (await ask(path)).blob());

export async function download(path) {
  const response = await ask(path);
  const link = document.createElement("a");
  link.download = decodeURIComponent(response.headers.get("Content-Disposition").split("''")[1]);
  link.href = URL.createObjectURL(await response.blob());
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60000);
}
