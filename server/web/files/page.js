// Gives times in the reader's own zone, and reloads a page whose content is about to change.
"use strict";

const REFRESH_MS = 5000;

const local = new Intl.DateTimeFormat("sv", { dateStyle: "short", timeStyle: "short" });
for (const time of document.querySelectorAll("time")) {
  time.title = time.textContent;
  time.textContent = local.format(new Date(time.dateTime));
}

// A page does not reload while it is hidden, or while the reader types, selects or has details open.
// A reload would discard what the reader is doing.
if ("refreshes" in document.body.dataset) {
  setInterval(() => {
    const isBusy = document.activeElement.matches("input") || !getSelection().isCollapsed ||
      document.querySelector("details[open]");
    if (!document.hidden && !isBusy) location.reload();
  }, REFRESH_MS);
}
