// A tool for PanZoom: drag round something.

import { svgElement } from "./panzoom.js";

const STEP_SCREEN_PX = 4;
const MIN_AREA_SCREEN_PX = 40; // less is a slip of the hand
const MAX_CORNERS = 400;

export const lassoShape = (points) => svgElement("polygon", { class: "lasso", points });

function areaOf(corners) {
  const twice = corners.reduce((sum, [x, y], i) => sum + x * corners.at(i - 1)[1] - y * corners.at(i - 1)[0], 0);
  return Math.abs(twice) / 2;
}

/** `take(region, shape)` gets each polygon as the server stores it, and its drawing on the glass. */
export function lassoTool(panZoom, take) {
  let corners, shape;
  return {
    start(pixel) {
      corners = [pixel];
      shape = panZoom.glass.appendChild(lassoShape(""));
      shape.classList.add("unsaved");
    },
    move([x, y]) {
      const [lastX, lastY] = corners.at(-1);
      if (Math.hypot(x - lastX, y - lastY) * panZoom.scale < STEP_SCREEN_PX) return;
      corners.push([x, y]);
      shape.setAttribute("points", corners.join(" "));
    },
    end() {
      if (areaOf(corners) * panZoom.scale ** 2 < MIN_AREA_SCREEN_PX) return shape.remove();
      const stride = Math.ceil(corners.length / MAX_CORNERS);
      const kept = corners.filter((_, index) => index % stride === 0);
      take(kept.map(([x, y]) => [x - 0.5, y - 0.5]), shape); // the server's pixel centres are whole
    },
    cancel: () => shape.remove(),
  };
}
