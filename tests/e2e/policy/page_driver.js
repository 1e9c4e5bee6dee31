// Clicks and types through the page, then replaces it with what was seen.
{
  const all = (selector) => [...document.querySelectorAll(selector)];
  const column = (number) => all(`tbody td:nth-child(${number})`).map((cell) => cell.firstChild.textContent);
  const count = () => document.querySelector("output").textContent;
  const click = (label) => all("button").find((button) => button.textContent === label).click();
  const enter = (name, value) => {
    const field = document.querySelector(`[name=${name}]`);
    field.value = value;
    field.dispatchEvent(new Event("input", { bubbles: true }));
    return count();
  };

  const seen = { totals: all("dd").map((total) => total.textContent) };
  seen.atFirst = { count: count(), rows: column(1).length, activity: column(5)[0] };
  click("Show more");
  seen.afterMore = column(1).length;
  click("Cluster");
  seen.ascending = column(1).slice(0, 3);
  click("Cluster");
  seen.descending = column(1)[0];
  seen.byActivity = enter("activity", "settled");
  enter("activity", "");
  seen.byRule = enter("rule", "upgrade-stalled");
  seen.byText = enter("text", "ONERROR edge-1000");
  seen.name = column(2)[0];
  seen.nameIsInMessage = all("summary")[0].textContent.includes(seen.name);
  seen.images = document.images.length;
  seen.requests = performance.getEntriesByType("resource").length;
  seen.title = document.title;
  document.body.textContent = `SEEN ${JSON.stringify(seen)}`;
}
