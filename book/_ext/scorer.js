// The order of search results: a page's own title counts most, and chapters come before the rest.
var Scorer = {
  score([page, title, , , score]) {
    const typed = [...document.getElementsByName("q")].map((box) => box.value.trim().toLowerCase());
    const isNamed = typed.some((query) => query && title.toLowerCase().includes(query));
    return score + 10 * isNamed + 4 * page.startsWith("notebooks/");
  },
  title: 15,
  partialTitle: 7,
  term: 5,
  partialTerm: 0,
  objNameMatch: 20,
  objPartialMatch: 6,
  objPrio: {},
  objPrioDefault: 0,
};
