// Clicks and types through the page. Once that has reloaded by itself, replaces it with what was seen.
{
  const all = (selector) => [...document.querySelectorAll(selector)];
  const texts = (selector) => all(selector).map((node) => node.textContent);
  const enter = (name, value) => {
    const field = document.querySelector(`[name=${name}]`);
    field.value = value;
    field.dispatchEvent(new Event("input", { bubbles: true }));
    return texts("output")[0];
  };

  if (sessionStorage.seen) {
    clearInterval(reloads);
    const afterReload = { count: texts("output")[0], unfolded: all("details[open]").length, title: document.title };
    document.body.textContent = `SEEN ${JSON.stringify({ ...JSON.parse(sessionStorage.seen), afterReload })}`;
  } else {
    const seen = {
      totals: texts("dd"),
      sections: texts("h2"),
      stages: texts(".stage > .line"),
      firstOfEachStage: texts(".cluster:first-child summary .name"),
      stalledFor: texts(".card.stalled p")[0],
      slots: [all(".slots .upgrading").length, all(".slots i").length],
      isFreezeShown: texts(".pace p").some((line) => line.startsWith("frozen until 2031-02-01T00:00:00Z (<")),
      queue: texts("tbody td"),
      rows: [all(".cluster").length],
    };
    all(".stage button")[0].click();
    seen.rows.push(all(".cluster").length);
    seen.images = document.images.length;
    seen.byState = enter("state", "stalled");
    enter("state", "");
    seen.byText = enter("text", "EDGE-999 late");
    all(".cluster summary")[0].click();
    seen.requests = performance.getEntriesByType("resource").length;
    sessionStorage.seen = JSON.stringify(seen);
  }
}
