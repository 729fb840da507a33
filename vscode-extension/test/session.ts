import assert from "node:assert/strict";
import { after, afterEach, before } from "node:test";
import { Editor } from "./editor";

/** Gives a suite one window. */
export function session(start: (editor: Editor) => Promise<void>): Editor {
  const editor = new Editor();
  before(() => start(editor));
  afterEach((test) => editor.screenshot(`after ${test.name}`));
  after(() => editor.stop());
  return editor;
}

export function lineOf(text: string, part: string): number {
  assert.ok(text.includes(part), `${part} is not in:\n${text}`);
  return text.slice(0, text.indexOf(part)).split("\n").length;
}
