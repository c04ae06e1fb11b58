// The order of search results: a word in a heading counts most, then a chapter before other pages.
var Scorer = {
  score: ([page, , , , score]) => score + (page.startsWith("notebooks/") ? 4 : 0),
  title: 15,
  partialTitle: 7,
  term: 5,
  partialTerm: 0,
  objNameMatch: 20,
  objPartialMatch: 6,
  objPrio: {},
  objPrioDefault: 0,
};
