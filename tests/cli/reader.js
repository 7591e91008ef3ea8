// What a reader sees and does in a report. t25-report.t loads this into a page that has the report
// in a frame, and calls `answer` with a function of a Reader.

class Reader {
  constructor(frame) {
    this.window = frame.contentWindow;
    this.page = frame.contentDocument;
  }

  all(selector, parent = this.page) {
    return [...parent.querySelectorAll(selector)];
  }

  texts(selector, parent = this.page) {
    return this.all(selector, parent).map((element) => element.textContent);
  }

  box(selector) {
    return this.page.querySelector(selector).getBoundingClientRect().toJSON();
  }

  scrollsSideways() {
    return this.page.documentElement.scrollWidth > this.window.innerWidth;
  }

  figure(caption) {
    return this.all("figure").find((figure) => figure.firstChild.textContent === caption);
  }

  // The place of each dot, as text.
  dots(caption) {
    const paths = this.all("path.dots", this.figure(caption));
    return paths.flatMap((path) => path.getAttribute("d").match(/M[^h]+/g) ?? []);
  }

  // The cells of the table of models under this heading, in the rows that show.
  column(name) {
    const index = this.texts("#models th").indexOf(name);
    const rows = this.all("#models tbody tr").filter((row) => row.offsetHeight > 0);
    return rows.map((row) => row.cells[index].textContent.trim());
  }

  sortBy(name) {
    const buttons = this.all("#models th button");
    buttons.find((button) => button.textContent === name).click();
    return this;
  }

  enter(control, value) {
    control.value = value;
    control.dispatchEvent(new Event("input", { bubbles: true }));
    return this;
  }

  filter(query) {
    return this.enter(this.page.querySelector("input"), query);
  }

  plot(y, x) {
    const [up, across] = this.all("select");
    return this.enter(up, y).enter(across, x);
  }

  // Presses the figure's button, and gives the name and the text of the file that it offers.
  save(caption) {
    const file = {};
    this.window.Blob = class extends Blob {
      constructor(parts) {
        super(parts);
        file.text = parts.join("");
      }
    };
    this.window.HTMLAnchorElement.prototype.click = function () {
      file.name = this.download;
    };
    this.figure(caption).querySelector("button").click();
    return file;
  }
}

// Leaves the answer as JSON on a line of its own, in a comment, where nothing is escaped.
window.answer = (question) => {
  let value;
  try {
    value = question(new Reader(document.querySelector("iframe")));
  } catch (error) {
    value = { error: error.stack };
  }
  document.body.append(document.createComment(`\nanswer ${JSON.stringify(value)}\n`));
};
