// The files of this directory are concatenated into one module, in the order of report.html.
const pageData = JSON.parse(document.getElementById("page-data").textContent);
const { labels } = pageData;
const getElement = (id) => document.getElementById(id);
const queryAll = (selector) => [...document.querySelectorAll(selector)];
