/** Keeping a notebook's cells in step with the stories of its makes. */

import { ICellModel } from '@jupyterlab/cells';
import { INotebookModel } from '@jupyterlab/notebook';

import { isMagic } from '../magic';
import { Story, StoryCell } from '../types';
import { cellsOf, hash, MARK, Mark, markOf, ownMark } from './marks';

/** It goes into the source, so that a saved notebook says it too. */
const OLD =
  '<b class="tm-repair tm-old">⚠ Out of date: this is from an earlier run of the cell above, whose last run failed.</b>\n\n';

interface Progress {
  heard: number;
  complete: boolean;
  /** A cell that was placed and is gone was deleted by the user, and stays deleted. */
  placed: Set<string>;
}

export class Sections {
  private progress = new Map<string, Progress>();
  private replaced = new Set<string>();
  private asked = new Map<string, string>();

  constructor(private model: INotebookModel) {}

  private get cells(): ICellModel[] {
    return [...this.model.cells];
  }

  /** Note the code that a cell is about to run, since the user may edit it before its story comes. */
  willRun(anchor: string, code: string): void {
    this.asked.set(anchor, hash(code));
  }

  /** Mark what an earlier run of this cell left as old. */
  outdate(anchor: string): void {
    const index = this.cells.findIndex(cell => cell.id === anchor);
    const section = index < 0 ? [] : this.earlier(anchor, index + 1);
    const cards = section.filter(cell => markOf(cell)?.kind === 'card');
    for (const cell of cards.length ? cards : section.filter(cell => markOf(cell)?.kind === 'failure')) {
      const mark = ownMark(cell);
      if (mark && !mark.old) {
        const source = OLD + cell.sharedModel.getSource();
        this.update(cell, source, { ...mark, old: true, hash: hash(source) });
      }
    }
  }

  /** Whether the cell that made this one has been edited since. */
  isBehind(cell: ICellModel, mark: Mark): boolean {
    const anchor = this.cells.find(other => other.id === mark.anchor) ?? this.anchorOf(cell);
    return !!mark.asked && !!anchor && hash(anchor.sharedModel.getSource()) !== mark.asked;
  }

  /** The runs that the notebook believes are still going. */
  running(): string[] {
    return this.cells.flatMap(cell => {
      const mark = ownMark(cell);
      return mark?.make?.state === 'running' ? [mark.run] : [];
    });
  }

  /** The `%%maketool` cell that a cell of ours belongs to. */
  anchorOf(cell: ICellModel): ICellModel | undefined {
    const cells = this.cells;
    const anchor = markOf(cell)?.anchor;
    // Before nbformat 4.5 ids are not saved, and then only the place tells.
    const above = cells[cells.findIndex(other => markOf(other)?.anchor === anchor) - 1] as ICellModel | undefined;
    const found = cells.find(other => other.id === anchor) ?? above;
    return found?.type === 'code' && isMagic(found.sharedModel.getSource()) ? found : undefined;
  }

  /** A pasted copy of one of our cells is the user's. */
  releaseCopy(cell: ICellModel): void {
    const mark = cell.isDisposed ? undefined : markOf(cell);
    if (mark && cellsOf(this.cells, mark.anchor).some(other => other !== cell && sameStep(markOf(other), mark))) {
      cell.deleteMetadata(MARK);
    }
  }

  /** The index at which `story` would begin to change the notebook, or -1 if it has no place in it. */
  placeOf(story: Story): number {
    const cells = this.cells;
    const anchor = cells.findIndex(cell => cell.id === story.anchor);
    const begun = story.run ? cells.findIndex(cell => markOf(cell)?.run === story.run) : -1;
    return begun >= 0 || anchor < 0 ? begun : anchor + 1;
  }

  /** Returns whether this began a section. */
  apply(story: Story): boolean {
    let index = this.placeOf(story);
    const progress = this.progress.get(story.run) ?? { heard: 0, complete: false, placed: new Set<string>() };
    if (index < 0 || (story.run && this.replaced.has(story.run)) || progress.complete || story.heard < progress.heard) {
      return false;
    }
    const first = markOf(this.cells[index]);
    const begun = !!story.run && first?.run === story.run;
    const anchor = begun ? first.anchor : (story.anchor ?? '');
    if (!begun && !progress.placed.size) {
      const earlier = this.earlier(anchor, index);
      const cards = story.cells.filter(cell => cell.kind === 'card');
      // Building a stored tool's environment again is no new make, and must not take the place of how it was made.
      if (!story.run && story.state !== 'failed' && !cards.length && earlier.length) {
        return false;
      }
      if (!story.run && cards.length && earlier.some(cell => markOf(cell)?.make?.version === story.version)) {
        this.renew(earlier, cards, this.asked.get(anchor));
        return false;
      }
      this.remove(earlier);
      index = this.placeOf(story);
    }
    progress.heard = story.heard;
    progress.complete = story.cells.some(cell => cell.kind === 'card');
    if (story.run) {
      this.progress.set(story.run, progress);
    }
    this.write(story, anchor, index, progress);
    return !begun && story.cells.length > 0;
  }

  /** The same code has run again, perhaps on other data: its steps stay, and its cards say what it gives now. */
  private renew(section: ICellModel[], cards: StoryCell[], asked: string | undefined): void {
    for (const cell of section) {
      const mark = ownMark(cell);
      const told = cards.find(card => card.key === mark?.key);
      if (mark && told) {
        const renewed = { ...mark, ...toldMark(told), ...(asked && { asked }) };
        delete renewed.old;
        this.update(cell, told.source, renewed);
      }
    }
  }

  private earlier(anchor: string, index: number): ICellModel[] {
    const below = this.cells[index];
    const adopted = markOf(below) && this.anchorOf(below)?.id === anchor ? markOf(below)?.anchor : anchor;
    return this.cells.filter(cell => [anchor, adopted].includes(markOf(cell)?.anchor));
  }

  private remove(cells: ICellModel[]): void {
    for (const cell of cells.reverse()) {
      const mark = ownMark(cell);
      if (mark) {
        this.replaced.add(mark.run);
        this.quietly(() => this.model.sharedModel.deleteCell(this.cells.indexOf(cell)));
      }
    }
  }

  private write(story: Story, anchor: string, index: number, progress: Progress): void {
    const mine = cellsOf(this.cells, anchor).filter(cell => story.run && markOf(cell)?.run === story.run);
    const present = new Map(mine.map(cell => [markOf(cell)?.key, cell]));
    const { run, state, name, version, source, hintable } = story;
    const asked = mine.map(cell => markOf(cell)?.asked).find(Boolean) ?? this.asked.get(anchor);
    for (const told of story.cells) {
      const cell = present.get(told.key);
      const mark: Mark = { anchor, run, ...toldMark(told) };
      if (asked && told.kind !== 'step' && told.kind !== 'attempt') {
        mark.asked = asked;
      }
      if (told.kind === 'status' || told.kind === 'card') {
        // Until its card has come, a make that has succeeded is still worth asking about.
        const reached = state === 'ok' && !progress.complete ? 'running' : state;
        mark.make = { state: reached, name, version: progress.complete ? version : '', source, hintable };
      }
      if (told.kind === 'status') {
        mark.folded = progress.complete || (markOf(cell)?.folded ?? false);
      }
      if (cell) {
        this.update(cell, told.source, mark);
        index = this.cells.indexOf(cell) + 1;
      } else if (!progress.placed.has(told.key)) {
        const added = { cell_type: 'markdown', source: told.source, metadata: { [MARK]: { ...mark } } };
        this.quietly(() => this.model.sharedModel.insertCell(index++, added));
      }
      progress.placed.add(told.key);
    }
  }

  private update(cell: ICellModel, source: string, mark: Mark): void {
    const before = ownMark(cell);
    const gist = (one: Mark): string => JSON.stringify([one.hash, one.code, one.asked, one.make?.state]);
    if (before && gist(before) !== gist(mark)) {
      cell.sharedModel.transact(() => {
        cell.sharedModel.setSource(source);
        cell.setMetadata(MARK, mark);
      }, false);
    }
  }

  /** Undo is for what the user did. */
  private quietly(change: () => void): void {
    this.model.sharedModel.transact(change, false);
  }
}

function sameStep(one: Mark | undefined, other: Mark): boolean {
  return one?.run === other.run && one.key === other.key && one.hash === other.hash;
}

function toldMark({ key, kind, source, code, tool, options }: StoryCell): Omit<Mark, 'anchor' | 'run'> {
  return { key, kind, hash: hash(source), ...(code && { code }), ...(tool && { tool }), ...(options && { options }) };
}
