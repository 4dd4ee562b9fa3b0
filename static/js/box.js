// Lets a curator drag a box around a car, in the photo's own pixels.

const [photo, drawing, form] = ["photo", "drawing", "box"].map((id) => document.getElementById(id));
const button = form.querySelector("button");
let corner = null;

function arm(armed) {
  photo.classList.toggle("armed", armed);
  button.ariaPressed = String(armed);
  button.textContent = armed ? "Drag around the car" : "Draw a box";
  corner = null;
  drawing.setAttribute("width", 0);
}

const pixelOf = ({ clientX, clientY }) => new DOMPoint(clientX, clientY).matrixTransform(photo.getScreenCTM().inverse());

function stretchTo({ x, y }) {
  const [left, right] = [Math.min(x, corner.x), Math.max(x, corner.x)];
  const [top, bottom] = [Math.min(y, corner.y), Math.max(y, corner.y)];
  const shape = { x: left, y: top, width: right - left, height: bottom - top };
  for (const [name, value] of Object.entries(shape)) drawing.setAttribute(name, value);
  for (const [name, value] of Object.entries({ left, top, right, bottom })) form.elements[name].value = Math.round(value);
}

button.addEventListener("click", () => arm(!photo.classList.contains("armed")));
document.addEventListener("keydown", (event) => event.key === "Escape" && arm(false));
photo.addEventListener("pointerdown", (event) => {
  if (!photo.classList.contains("armed")) return;
  photo.setPointerCapture(event.pointerId);
  corner = pixelOf(event);
});
photo.addEventListener("pointermove", (event) => corner && stretchTo(pixelOf(event)));
photo.addEventListener("pointerup", (event) => {
  if (!corner) return;
  stretchTo(pixelOf(event));
  corner = null;
  form.requestSubmit();
});
