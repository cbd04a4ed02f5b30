// The map: name the page under the pointer, pick out a cluster, and keep the names apart.

const REACH = 24;

function element(tag, properties) {
  return Object.assign(document.createElement(tag), properties);
}

function captionFor(dot) {
  const { name, title, url } = dot.dataset;
  return [
    element("span", { className: `badge ${dot.classList[0]}`, textContent: name }),
    url ? element("a", { href: url, textContent: title }) : element("span", { textContent: title }),
  ];
}

function nearestDot(map, dots, { clientX, clientY }) {
  const { left, top } = map.getBoundingClientRect();
  let [nearest, least] = [null, REACH];
  for (const dot of dots) {
    const distance = Math.hypot(left + dot.cx.baseVal.value - clientX, top + dot.cy.baseVal.value - clientY);
    if (distance < least && !dot.matches(".faded")) [nearest, least] = [dot, distance];
  }
  return nearest;
}

function placeNames(map) {
  const frame = map.getBoundingClientRect();
  const taken = [];
  for (const name of map.querySelectorAll("text")) {
    name.style.translate = "";
    const { left, right, top } = name.getBoundingClientRect();
    const across = Math.max(frame.left + 6 - left, 0) + Math.min(frame.right - 6 - right, 0);
    name.style.translate = `${across}px ${Math.max(frame.top + 4 - top, 0)}px`;
    const box = name.getBoundingClientRect();
    const overlaps = taken.some((o) => box.left < o.right && o.left < box.right && box.top < o.bottom && o.top < box.bottom);
    name.style.visibility = overlaps ? "hidden" : "";
    if (!overlaps) taken.push(box);
  }
}

function setUpMap(map) {
  const dots = [...map.querySelectorAll("circle")];
  const caption = map.nextElementSibling;
  const hint = caption.textContent;
  const legend = document.querySelectorAll(".legend button");
  let kept = null;

  function describe(dot) {
    map.querySelector(".current")?.classList.remove("current");
    dot?.classList.add("current");
    caption.replaceChildren(...(dot ? captionFor(dot) : [hint]));
  }

  map.addEventListener("pointermove", (event) => describe(nearestDot(map, dots, event) ?? kept));
  map.addEventListener("pointerleave", () => describe(kept));
  map.addEventListener("click", (event) => describe((kept = nearestDot(map, dots, event))));
  map.addEventListener("keydown", (event) => {
    const step = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
    if (!step) return;
    const inView = dots.filter((dot) => !dot.matches(".faded")).sort((a, b) => a.cx.baseVal.value - b.cx.baseVal.value);
    describe((kept = inView.at((inView.indexOf(kept) + step) % inView.length)));
  });
  for (const button of legend) {
    button.addEventListener("click", () => {
      const picked = button.ariaPressed === "false";
      for (const other of legend) other.ariaPressed = picked && other === button;
      for (const dot of dots) dot.classList.toggle("faded", picked && dot.dataset.cluster !== button.value);
    });
  }
  new ResizeObserver(() => placeNames(map)).observe(map.parentElement);
}

document.querySelectorAll("svg.map").forEach(setUpMap);
