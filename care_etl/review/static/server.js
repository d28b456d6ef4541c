// Talks to the server, and keeps the reviewer's changes in order.

const status = document.querySelector("#status");
const alert = document.querySelector("#alert");
alert.addEventListener("click", () => (alert.hidden = true));

export function showError(error) {
  alert.textContent = error.message;
  alert.hidden = false;
}

export async function request(path, body) {
  const options = body && {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  };
  const response = await fetch(`api/${path}`, options).catch(() => {
    throw new Error("The server does not answer. Start `care-etl review` again, and open the address that it prints.");
  });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error ?? "The server has no such page.");
  return answer;
}

export const session = await request("session");

let saving = Promise.resolve();
let publishing = Promise.resolve();
let editsPublished = publishing;
let unpublished = 0;

/** Runs `change` after every earlier one. A "published" event follows once the warehouse has them all. */
export function save(change) {
  alert.hidden = true;
  unpublished += 1;
  status.textContent = "Saving…";
  saving = saving.then(change).catch(showError);
  // One at a time: behind a long load, many would use up the browser's connections.
  publishing = Promise.all([saving, publishing])
    .then(() => request("publish", {}))
    .catch(showError)
    .then(() => {
      if (--unpublished) return;
      status.textContent = alert.hidden ? "Saved" : "";
      dispatchEvent(new Event("published"));
    });
  return saving;
}

export function saveEdit(change) {
  save(change);
  editsPublished = publishing;
}

export const whenEditsPublished = () => editsPublished;
