// A note's text with its labels. The server counts code points where JavaScript counts UTF-16 units.

import { fill, h, spaced } from "./dom.js";

const WORD = /\[[A-Z]+\]|[\p{L}\p{M}]+|\p{N}+|\S/gu;
const BREAK = /^[\n\r\f\v\u0085\u2028\u2029]$/;
const length = (text) => [...text].length;

export const overlaps = (first, second) => first.start < second.end && second.start < first.end;

function caption(span) {
  const outcome = span.allergy ? "allergy" : span.past ? "past" : span.assertion;
  return [outcome !== "present" && outcome && spaced(outcome), span.code].filter(Boolean).join(" ");
}

export class Sheet {
  element = h(".sheet");

  /** `spans` are in order. `captionOf` gives the small text after a span. */
  show(text, spans, captionOf = caption) {
    if (text !== this.text) this.#read(text);
    this.pieces = []; // each holds one text node
    this.marks = spans.map(() => []);
    const lines = [h("p")];
    let at = 0;
    const addUpTo = (end, wrap) => {
      while (at < end) {
        let stop = at;
        while (stop < end && !BREAK.test(this.letters[stop])) stop += 1;
        if (stop > at) {
          const piece = wrap(this.slice({ start: at, end: stop }));
          piece.dataset.start = at;
          this.pieces.push({ start: at, end: stop, node: piece.firstChild });
          lines.at(-1).append(piece);
        }
        const isPair = this.letters[stop] === "\r" && this.letters[stop + 1] === "\n";
        if (stop < end && !isPair) lines.push(h("p"));
        at = Math.min(stop + 1, end);
      }
    };
    spans.forEach((span, number) => {
      addUpTo(span.start, (words) => h("span", words));
      const attributes = {
        "data-number": number,
        "data-label": span.label,
        "data-assertion": span.assertion,
        title: span.label,
      };
      addUpTo(span.end, (words) => {
        const mark = h("mark", attributes, words);
        this.marks[number].push(mark);
        return mark;
      });
      if (captionOf(span)) this.marks[number].at(-1)?.setAttribute("data-caption", captionOf(span));
    });
    addUpTo(this.letters.length, (words) => h("span", words));
    fill(this.element, lines);
  }

  #read(text) {
    this.text = text;
    this.letters = [...text];
    let [units, start] = [0, 0];
    this.words = [...text.matchAll(WORD)].map((match) => {
      start += length(text.slice(units, match.index));
      units = match.index;
      return { start, end: start + length(match[0]) };
    });
  }

  slice = ({ start, end }) => this.letters.slice(start, end).join("");

  /** What the mouse has selected, widened to whole words. */
  selectedWords() {
    const selection = getSelection();
    if (selection.isCollapsed) return null;
    const range = selection.getRangeAt(0);
    const touched = this.pieces.filter(({ node }) => range.intersectsNode(node));
    if (!touched.length) return null;
    const offset = ({ node, start }, container, units, otherwise) =>
      node === container ? start + length(node.data.slice(0, units)) : otherwise;
    const [first, last] = [touched[0], touched.at(-1)];
    const start = offset(first, range.startContainer, range.startOffset, first.start);
    const end = offset(last, range.endContainer, range.endOffset, last.end);
    const words = this.words.filter((word) => overlaps(word, { start, end }));
    return words.length ? { start: words[0].start, end: words.at(-1).end } : null;
  }

  /** The word under a click, which leaves a caret there. */
  clickedWord() {
    const { anchorNode, anchorOffset } = getSelection();
    const piece = this.pieces.find(({ node }) => node === anchorNode);
    const at = piece && piece.start + length(anchorNode.data.slice(0, anchorOffset));
    const near = piece ? this.words.filter((word) => word.start <= at && at <= word.end) : [];
    return near.find((word) => word.end - word.start > 1) ?? near[0] ?? null;
  }

  highlight(spans, { reveal }) {
    const ranges = spans.flatMap((span) =>
      this.pieces
        .filter((piece) => overlaps(piece, span))
        .map((piece) => {
          const units = (offset) =>
            this.slice({ start: piece.start, end: Math.max(Math.min(offset, piece.end), piece.start) }).length;
          const range = new Range();
          range.setStart(piece.node, units(span.start));
          range.setEnd(piece.node, units(span.end));
          return range;
        }),
    );
    CSS.highlights.set("chosen", new Highlight(...ranges));
    const box = reveal && ranges.at(-1)?.getBoundingClientRect();
    if (box && (box.top < 120 || box.bottom > innerHeight - 180)) scrollBy(0, box.top - innerHeight / 2.5);
  }
}
