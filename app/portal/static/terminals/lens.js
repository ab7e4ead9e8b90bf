// The terminal always has the pane's columns and rows. What follows the frame is the font's size.

const SMALLEST_LEGIBLE = 8, ZOOMED = 12, LARGEST = 16, STEP = 0.25;
const PADDING = 12;

export class Lens {
  #term;
  #tell;
  #chosen;
  #follows = true;

  constructor(term, tell) {
    this.#term = term;
    this.#tell = tell;
    const resize = term.resize.bind(term);
    resize(160, 48);
    term.resize = () => {};
    term.onTitleChange((title) => {
      const size = /^(\d{1,3})x(\d{1,3})$/.exec(title);
      if (!size) return;
      resize(Number(size[1]), Number(size[2]));
      this.#adjust();
      tell({ ready: true });
    });
    term.onWriteParsed(() => requestAnimationFrame(() => this.#follow()));
    addEventListener("scroll", () => (this.#follows = this.#cursorBeyond() === 0));
    addEventListener("resize", (event) => {
      event.stopImmediatePropagation();
      this.#adjust();
    });
  }

  zoom(zoomed) {
    this.#chosen = zoomed;
    this.#adjust();
  }

  #adjust() {
    const { options, element } = this.#term;
    const screen = element?.querySelector(".xterm-screen");
    if (!screen?.offsetWidth) return;
    const room = () =>
      Math.min((innerWidth - PADDING) / screen.offsetWidth, (innerHeight - PADDING) / screen.offsetHeight);
    const fitting = Math.min(LARGEST, Math.floor((options.fontSize * room()) / STEP) * STEP);
    const zoomed = this.#chosen ?? fitting < SMALLEST_LEGIBLE;
    options.fontSize = zoomed ? Math.max(ZOOMED, fitting * 1.35) : Math.max(1, fitting);
    // A row's height is rounded to whole pixels.
    while (!zoomed && room() < 1 && options.fontSize > 2) options.fontSize -= STEP;
    this.#tell({ zoomed });
    this.#follows = true;
    this.#follow();
  }

  #follow() {
    if (this.#follows) scrollBy(0, this.#cursorBeyond());
  }

  // How far the cursor's row is outside the frame.
  #cursorBeyond() {
    const { element, rows, buffer } = this.#term;
    const row = (element.offsetHeight - PADDING) / rows;
    const top = PADDING / 2 + buffer.active.cursorY * row - scrollY;
    if (top < 0) return Math.floor(top);
    // Programs draw a line or two below their prompt.
    return top + row > innerHeight ? Math.ceil(top + 4 * row - innerHeight) : 0;
  }
}
