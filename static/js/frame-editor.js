// The editor on a frame's page. Its edits are a list, which undo shortens and Save sends.

import { Refusal, post } from "./files.js";
import { lassoTool } from "./lasso.js";
import { setAttributes } from "./panzoom.js";

const POLL_MS = 150;
const BRUSH_STEP = 1.25;
const RIGHT_BUTTON = 2;
const HINTS = {
  pan: "Drag to pan, scroll to zoom.",
  brush: "Paint what is car. Shift-click draws a straight line; the right button erases.",
  eraser: "Rub out what is not car. Shift-click draws a straight line; the right button paints.",
  click: "Click a missed part of the car to add it, or a stray part of the mask to remove it.",
  lasso: "Drag round the curves to erase. They go from the neighbouring views too.",
};
const MERGED = "Someone else has changed this mask. Your edits now lie on top of theirs: check the result, and save again.";

export class FrameEditor {
  edits = []; // marks on the mask, and lassos: those have a `region` and its `shape`
  undone = [];
  busy = false;

  constructor(root, panZoom, mask) {
    Object.assign(this, { root, panZoom, mask, form: root.querySelector("form.tools"), note: root.querySelector(".note") });
    this.tools = {
      pan: null,
      brush: this.brushTool(true),
      eraser: this.brushTool(false),
      click: this.clickTool(),
      lasso: lassoTool(panZoom, (region, shape) => this.add({ region, shape })),
    };
    this.listen();
    this.guardUnsavedEdits();
    this.refresh();
  }

  get marks() {
    return this.edits.filter((edit) => !edit.region);
  }

  listen() {
    const { undo, redo, save } = this.form.elements;
    undo.onclick = () => this.move(this.edits, this.undone);
    redo.onclick = () => this.move(this.undone, this.edits);
    save.onclick = () => this.whileBusy("Saving…", () => this.save());
    this.form.addEventListener("input", () => this.refresh());
    this.panZoom.addEventListener("change", () => this.showBrush());
    this.panZoom.glass.addEventListener("pointermove", (event) => this.showBrush(event));
    document.addEventListener("keydown", (event) => this.onKey(event));
  }

  onKey(event) {
    const { undo, redo, save, size } = this.form.elements;
    if (event.key === "Escape") this.waiting?.abort();
    if (event.key === "[" || event.key === "]") {
      size.value = event.key === "]" ? Math.ceil(size.value * BRUSH_STEP) : Math.floor(size.value / BRUSH_STEP);
      size.dispatchEvent(new Event("input", { bubbles: true }));
    }
    const button = (event.ctrlKey || event.metaKey) && { z: event.shiftKey ? redo : undo, y: redo, s: save }[event.key.toLowerCase()];
    if (!button) return;
    event.preventDefault();
    button.click();
  }

  /** The end of a rebuild reloads the page. That waits for the edits, and leaving asks first. */
  guardUnsavedEdits() {
    addEventListener("beforeunload", (event) => this.edits.length && event.preventDefault());
    document.addEventListener("htmx:beforeOnLoad", (event) => {
      const inUse = this.edits.length || this.undone.length || this.busy || this.panZoom.glass.matches(":active");
      if (!(inUse && event.detail.xhr.getResponseHeader("HX-Refresh"))) return;
      event.preventDefault();
      event.detail.elt.querySelector("h2").textContent = "The rebuild has ended. Save or reload to see it.";
    });
  }

  refresh(message, tone = "") {
    const { tool, size, undo, redo, save } = this.form.elements;
    this.panZoom.tool = this.busy ? null : this.tools[tool.value];
    this.root.dataset.tool = tool.value;
    this.root.ariaBusy = String(this.busy);
    size.disabled = !["brush", "eraser"].includes(tool.value);
    undo.disabled = save.disabled = this.busy || !this.edits.length;
    redo.disabled = this.busy || !this.undone.length;
    this.note.value = message ?? HINTS[tool.value];
    this.note.dataset.tone = tone;
    this.showBrush();
  }

  add(edit) {
    this.edits.push(edit);
    this.undone = [];
    this.mask.redraw(this.marks);
    this.refresh();
  }

  move(from, to) {
    this.panZoom.cancel();
    const edit = from.pop();
    to.push(edit);
    edit.shape?.toggleAttribute("hidden", to === this.undone);
    this.mask.redraw(this.marks);
    this.refresh();
  }

  /** The brush keeps its size on the screen, so zooming in makes it finer. */
  get brushWidth() {
    return this.form.elements.size.valueAsNumber / this.panZoom.scale;
  }

  showBrush(pointer = this.pointer) {
    this.pointer = pointer;
    if (!pointer) return;
    const [cx, cy] = this.panZoom.pixelOf(pointer);
    setAttributes(this.root.querySelector(".brush"), { cx, cy, r: this.brushWidth / 2 });
  }

  brushTool(paints) {
    let stroke;
    const drawLast = () => this.mask.draw({ ...stroke, points: stroke.points.slice(-2) });
    return {
      start: (pixel, { button, shiftKey }) => {
        const earlier = (shiftKey && this.edits.at(-1)?.points?.slice(-1)) || [];
        stroke = { adds: paints !== (button === RIGHT_BUTTON), width: this.brushWidth, points: [...earlier, pixel] };
        drawLast();
      },
      move: (pixel) => stroke.points.push(pixel) && drawLast(),
      end: () => this.add(stroke),
      cancel: () => this.mask.redraw(this.marks),
    };
  }

  clickTool() {
    let cell;
    return {
      start: (pixel) => (cell = this.mask.cellAt(pixel)),
      move() {},
      end: () => cell && this.whileBusy("Outlining… Esc stops waiting.", () => this.askAbout(cell)),
      cancel() {},
    };
  }

  async askAbout(cell) {
    const { signal } = (this.waiting = new AbortController());
    const { answer } = JSON.parse(await post(this.form.dataset.click, { ...cell, file: await this.mask.file() }));
    while (!signal.aborted) {
      const reply = await fetch(answer);
      if (!reply.ok || reply.redirected) throw new Error("The answer was lost. Click again.");
      const { patch, stage, error } = await reply.json();
      if (error) throw new Error(error);
      if (patch?.path === "") throw new Error("Nothing to change was found there. Click further inside it, or use the brush.");
      if (patch) return this.add(patch);
      this.refresh(`${stage ? stage[0].toUpperCase() + stage.slice(1) : "Waiting for a worker"}… Esc stops waiting.`);
      await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    }
  }

  async save() {
    const fields = { regions: JSON.stringify(this.edits.flatMap(({ region }) => (region ? [region] : []))) };
    if (this.marks.length) Object.assign(fields, { file: await this.mask.file(), seen: this.mask.version });
    try {
      await post(this.form.dataset.save, fields);
    } catch (error) {
      if (!(error instanceof Refusal && (await this.mask.load().catch(() => false)))) throw error;
      this.mask.redraw(this.marks);
      throw new Error(MERGED);
    }
    this.edits = [];
    location.reload();
  }

  async whileBusy(message, work) {
    this.busy = true;
    this.refresh(message);
    const failure = await work().catch((error) => error.message);
    this.busy = false;
    this.refresh(failure, failure ? "bad" : "");
  }
}
