// A menu with data-views shows one child of that element. Without scripts, all are shown.
for (const menu of queryAll("[data-views]")) {
  menu.onchange = () => {
    [...getElement(menu.dataset.views).children].forEach((view, index) => {
      view.classList.toggle("unselected", index !== menu.selectedIndex);
    });
  };
  menu.onchange();
}
